#include <array>

#include <fmt/core.h>

#include "collsim/cli/options.hpp"
#include "collsim/core/call/rank_calls.hpp"
#include "collsim/reports/schedule/formats.hpp"
#include "collsim/results/finding.hpp"
#include "collsim/sim/analysis/schedule_recorder.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/verify/case.hpp"

namespace collsim::cli {
namespace {

class ScheduleCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {plugin_option(plugins_),
            required({"--case", "CASE", "The call, as verify prints it",
                      [this](const std::string& text) { case_ = verify::parse_case(text); }}),
            {"--format", "FORMAT", "text (default), html, goal or msccl",
             [this](const std::string& name) {
               constexpr auto names =
                   std::to_array<std::string_view>({"text", "html", "goal", "msccl"});
               format_ = static_cast<Format>(index_of_name("format", name, names));
             }},
            output_option("--output", output_, "Write to this file (default: standard output)")};
  }

  ExitStatus run() override {
    check_distinct({&output_}, plugins_);
    const Recording recording = record_case();
    // The steps up to a fault help to find it, but no other tool could run them.
    if (!recording.fault || format_ == Format::text || format_ == Format::html) {
      output_.write(format_recording(recording));
    }
    if (!recording.fault) return ExitStatus::success;
    fmt::print(stderr, "the call did not end: {}\n", to_string(Failure::from(*recording.fault)));
    return ExitStatus::check_failed;
  }

 private:
  enum class Format : std::uint8_t { text, html, goal, msccl };

  Recording record_case() const {
    if (case_.spec.selection.algorithm == nullptr) {
      throw InputError{"--case: name an algorithm too, as in allreduce/ring"};
    }
    if (const auto refusal = RankCalls{case_.spec}.refusal())
      throw InputError{"--case: " + *refusal};
    try {
      return sim::record_schedule(case_.spec);
    } catch (const UnsupportedCall& refusal) {
      throw InputError{fmt::format("--case: {}", refusal.what())};
    }
  }

  std::string format_recording(const Recording& recording) const {
    if (format_ == Format::html)
      return reports::format_schedule_html(recording, verify::to_string(case_));
    if (format_ == Format::goal) return reports::format_schedule_goal(recording);
    if (format_ == Format::msccl) return reports::format_schedule_msccl(recording, case_.spec);
    return reports::format_schedule_text(recording);
  }

  std::vector<std::string> plugins_;
  verify::Case case_;
  Format format_ = Format::text;
  Output output_{"-"};
};

const Registration<ScheduleCommand> schedule_registration{
    "schedule",
    "Print or draw the steps of one call, or export them as GOAL or MSCCL XML",
    {"collsim schedule --case 'allreduce/ring ranks=4 count=8 type=int32 op=sum'",
     "collsim schedule --case 'allgather/ring ranks=8 count=1' --format html --output ring.html"}};

}  // namespace
}  // namespace collsim::cli
