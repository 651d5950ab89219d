#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/format.h>

#include "collsim/calibration/fit.hpp"
#include "collsim/calibration/gpu_fit.hpp"
#include "collsim/calibration/parameters.hpp"
#include "collsim/calibration/predict.hpp"
#include "collsim/calibration/residuals.hpp"
#include "collsim/cli/options.hpp"
#include "collsim/cli/study_reports.hpp"
#include "collsim/libraries/library.hpp"
#include "collsim/reports/table.hpp"
#include "collsim/scenarios/read_platform.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::cli {
namespace {

using namespace calibration;

Option ranks_option(std::string name, int& target, std::string help) {
  return {std::move(name), "N", std::move(help), [&target](const std::string& text) {
            target = parse_int(text);
            if (target < 1) throw InputError{"it must be 1 or more"};
          }};
}

std::string fit_text(const Fit& fit) {
  reports::Table table{{{"parameter"}, {"value", reports::Table::Align::right}, {"basis"}}};
  std::map<std::string_view, std::vector<std::string_view>> undetermined;
  for (const auto& [name, value, basis, measurement] : fit.estimates) {
    table.add_row({name, value, basis.empty() ? "not determined by the data" : basis});
    if (basis.empty()) undetermined[measurement].push_back(name);
  }
  std::string text = table.text();
  for (const auto& [measurement, names] : undetermined)
    text += fmt::format("To determine {}: time {}.\n", fmt::join(names, ", "), measurement);
  std::vector<Count> switches;
  switches.reserve(fit.protocol_switches.size());
  for (const Bytes size : fit.protocol_switches) switches.push_back(size.value);
  if (!switches.empty())
    text += fmt::format("The protocol switches near {} bytes.\n", fmt::join(switches, ", "));
  if (fit.too_large > 0) {
    text += fmt::format("The {} rows with the most messages were not used in the fit.\n",
                        fit.too_large);
  }
  return text;
}

class Calibrate final : public Command {
 public:
  std::vector<Option> options() override {
    return {required(list_option("measurements", "FILE", paths_,
                                 "OSU, IMB or nccl-tests logs, CSV timings, or collsim's results")),
            text_option("--platform", "BASE", base_,
                        "The preset or JSON file whose topology to keep (a star)"),
            output_option("--output", platform_, "Write the platform as JSON"),
            ranks_option("--ranks", assumed_.ranks, "The ranks of a log that does not say"),
            ranks_option("--ranks-per-node", assumed_.ranks_per_node,
                         "The ranks per node of a log that does not say (1)"),
            {"--collective", "NAME", "The collective of an nccl-tests log that does not say",
             [this](const std::string& name) { collective_ = parse_collective(name); }},
            {"--library", "NAME",
             "The library of a log that does not say, such as mpich or openmpi-4.0",
             [this](const std::string& name) {
               if (!libraries::identify_library(name))
                 throw InputError{
                     "give mpich, nccl, openmpi or a release such as openmpi-4.0; for another "
                     "library, leave it out"};
               library_ = name;
             }},
            list_option("--judge", "FILE", held_out_paths_,
                        "Keep these measurements out of the fit, and report its error on them"),
            output_option("--residuals", residuals_, "Write each row's prediction as CSV")};
  }

  ExitStatus run() override {
    std::vector<std::string> inputs = paths_;
    inputs.append_range(held_out_paths_);
    if (!base_.empty() && !scenarios::is_preset(base_)) inputs.push_back(base_);
    check_distinct({&platform_, &residuals_}, inputs);
    Measurements fitted = read(paths_);
    Measurements held_out = read(held_out_paths_);
    if (base_.empty()) {
      base_ = find_gpu_preset(fitted.rows);
      if (!base_.empty())
        fitted.notes.insert(fmt::format("the base is {}, after the log's GPUs", base_));
    }
    const platform::Description base = base_for(fitted, held_out);
    if (base.gpu) {
      adapt_rows_to_gpus(fitted, *base.gpu);
      adapt_rows_to_gpus(held_out, *base.gpu);
    }

    const Fit fit = fit_platform(base, fitted.rows);
    if (platform_) platform_.write(platform_json(fit, base_from_output()));

    std::string text = fit_text(fit);
    std::string csv{Residuals::csv_heading};
    const auto report = [&](const Measurements& set, std::string_view name,
                            std::string_view title) {
      if (set.rows.empty()) return;
      const Residuals residuals{fit.platform, set.rows};
      text += fmt::format("\n{}\n\n{}{}", title, residuals.text(), left_out_text(set));
      csv += residuals.csv(name);
    };
    report(fitted, "fitted", "Residuals, on the rows given to the fit (for accuracy, use --judge)");
    report(held_out, "judged", "Accuracy, on the rows of --judge");
    if (!platform_) text += "\nAdd --output platform.json to keep this platform.\n";
    print_text(text, {&platform_, &residuals_});
    if (residuals_) residuals_.write(csv);
    return ExitStatus::success;
  }

 private:
  Measurements read(const std::vector<std::string>& paths) const {
    Measurements measurements = read_measurements(paths, assumed_, collective_);
    for (Measurement& row : measurements.rows) {
      if (row.library.empty()) row.library = library_;
    }
    leave_out_inapplicable(measurements);
    if (measurements.rows.empty() && !paths.empty()) {
      throw InputError{fmt::format("{}: no row can be simulated. {}", paths.front(),
                                   trim(left_out_text(measurements)))};
    }
    return measurements;
  }

  platform::Description base_for(const Measurements& fitted, const Measurements& held_out) const {
    int nodes = 2;
    for (const Measurements* set : {&fitted, &held_out}) {
      for (const Measurement& row : set->rows) nodes = std::max(nodes, row.layout.nodes());
    }
    if (base_.empty()) return plain_star(nodes);
    platform::Description base = scenarios::read_platform(base_, nodes);
    const auto refuse_if = [&](bool is_wrong, const std::string& problem) {
      if (is_wrong) throw InputError{fmt::format("--platform: {}: {}", base_, problem)};
    };
    const int hosts = platform::host_count(base).value_or(0);
    refuse_if(hosts == 0, "an XML file's links cannot be fitted; give its topology in JSON");
    refuse_if(hosts < nodes, fmt::format("the measurements need {} hosts and it has {}; enlarge it",
                                         nodes, hosts));
    refuse_if(
        std::ranges::contains(base.slow_links, 0.0, &platform::SlowLink::speed) ||
            std::ranges::contains(base.slow_hosts, 0.0, &platform::SlowHost::speed),
        "it has a failed link or host; fit a platform without failures, and add them afterwards");
    return base;
  }

  /// A path in a platform file starts from that file's directory.
  std::string base_from_output() const {
    namespace fs = std::filesystem;
    if (base_.empty() || scenarios::is_preset(base_)) return base_;
    if (platform_.is_standard_output()) return fs::absolute(base_);
    return fs::path{"."} / fs::relative(base_, fs::absolute(platform_.path()).parent_path());
  }

  std::vector<std::string> paths_;
  std::string base_;
  std::string library_;
  std::vector<std::string> held_out_paths_;
  Layout assumed_;
  std::optional<Collective> collective_;
  Output platform_;
  Output residuals_;
};

const Registration<Calibrate> calibrate_registration{
    "calibrate",
    "Fit a platform to measurements of a real cluster",
    {"collsim calibrate osu_latency.txt osu_bw.txt --output cluster.json",
     "collsim calibrate small.csv --judge large.csv --platform hdr --output cluster.json"}};

}  // namespace
}  // namespace collsim::cli
