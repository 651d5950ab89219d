#include "collsim/audit/audit.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <unistd.h>

#include "collsim/audit/preload.hpp"
#include "collsim/audit/program.hpp"
#include "collsim/cli/backend.hpp"
#include "collsim/cli/verification.hpp"
#include "collsim/mpi/launcher/command.hpp"
#include "collsim/study/shard.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/process/available_memory.hpp"
#include "collsim/support/process/workers.hpp"
#include "collsim/support/text.hpp"

namespace collsim::cli {
namespace {

namespace fs = std::filesystem;

/// Reads a list with commas into `values`, which stay sorted and distinct.
template <class Value>
auto adding_to(std::vector<Value>& values, Value (*parse)(std::string_view)) {
  return [&values, parse](const std::string& text) {
    std::vector<std::string_view> names = split(text, ',');
    if (names.empty()) names.emplace_back(text);
    for (const std::string_view name : names) {
      const Value value = parse(name);
      const auto position = std::ranges::lower_bound(values, value);
      if (position == values.end() || *position != value) values.insert(position, value);
    }
  };
}

class Audit final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options{
        {"--collective", "C", "Only these collectives, such as reduce,allreduce (all)",
         adding_to(scope_.collectives, parse_collective), false, true},
        {"--mode", "M", "Only blocking, nonblocking or persistent calls (all)",
         adding_to(scope_.modes, parse_mode), false, true},
        {"--requires", "LIST",
         "Only calls that meet these preconditions, such as commutative_op,min_count=8",
         [this](const std::string& text) {
           for (const std::string_view name : split(text, ','))
             scope_.filter.add_precondition(name);
         },
         false, true},
        {"--shard", "K/N|auto", "Audit one of N parts of the collectives",
         [this](const std::string& text) {
           shards_itself_ = text == "auto";
           shard_ = shards_itself_ ? study::shard_from_environment() : study::parse_shard(text);
         }}};
    for (Option& option : options) option = remembered(std::move(option), choice_.matrix_words);
    std::ranges::move(choice_.options("11 of up to 16 ranks"), std::back_inserter(options));
    Option jobs = jobs_option(jobs_);
    jobs.help =
        "Audit N collectives at a time (one for each 4 cores, at least 2; 1 with --launcher)";
    jobs_ = 0;
    options.insert(
        options.end(),
        {text_option("--preload", "LIB.so", preload_,
                     "Audit this library's MPI functions, preloaded in each rank"),
         {"--baseline", "FINDINGS.json",
          "Fail only for findings that this earlier --json file lacks",
          [this](const std::string& path) { known_ = audit::KnownFindings{path}; }},
         std::move(jobs),
         text_option("--programs", "DIRECTORY", programs_,
                     fmt::format("Where each finding's C program goes ({})", programs_))});
    return backend_.options(reports_.options(std::move(options)));
  }

  ExitStatus run() override {
    if (shards_itself_) reports_.name_after(shard_);
    check_paths();
    launch_ = *backend_.launch_options({});
    launch_.preload = preload_;
    complete_scope();
    audit::Library library{launch_,
                           [](auto orders, const auto& options, const auto& handlers) {
                             mpi::launch(orders, options, handlers);
                           },
                           scope_.filter};
    Verification verification = choice_.cases.empty() ? run_audit(library) : run_cases(library);
    // The other shards have the collectives if this one has none.
    if (verification.total(&SubjectResult::cases) == 0 && !scope_.collectives.empty()) {
      throw InputError{
          "no case was checked: the library has none of these calls on these "
          "communicators, or none meets --requires"};
    }
    std::size_t known_count = 0;
    bool has_new_finding = false;
    for (SubjectResult& subject : verification.subjects) {
      for (Finding& finding : subject.findings) {
        finding.reproduce = command_for(finding);
        if (!finding.case_text.empty())
          finding.program = write_program({verify::parse_case(finding.case_text), finding.failure});
        grouped_programs_.erase(finding.program);
        known_count += finding.is_known ? 1 : 0;
        has_new_finding = has_new_finding || !finding.is_known;
      }
    }
    std::string footer =
        fmt::format("It took {} launch{}\n", launches_, launches_ == 1 ? "" : "es");
    if (known_count > 0)
      footer.insert(0, fmt::format("The baseline has {} of the findings\n", known_count));
    reports_.write("audit", verification, footer);
    std::error_code already_absent;
    for (const std::string& path : grouped_programs_) fs::remove(path, already_absent);
    if (journal_) journal_->discard();
    return has_new_finding ? ExitStatus::check_failed : ExitStatus::success;
  }

 private:
  /// Before the work, so that none of it is lost.
  void check_paths() {
    reports_.check_paths(preload_.empty() ? std::vector<std::string>{} : std::vector{preload_});
    std::error_code unknown;
    if (!preload_.empty() && !fs::is_regular_file(preload_, unknown)) {
      throw InputError{fmt::format("--preload: there is no file {}", preload_)};
    }
    if (programs_.empty()) throw InputError{"--programs: name a directory"};
    fs::path existing = fs::absolute(programs_);
    while (!fs::exists(existing, unknown)) existing = existing.parent_path();
    if (!fs::is_directory(existing, unknown) || access(existing.c_str(), W_OK | X_OK) != 0) {
      throw InputError{fmt::format(
          "cannot write C programs in {}; choose another directory with --programs", programs_)};
    }
  }

  /// Only the functions that the preloaded library defines are audited, so that the MPI library's
  /// faults are not taken for its own.
  void restrict_to_preload() {
    const std::set<std::string> defined = audit::list_defined_functions(preload_);
    const auto require_one = [&](std::span<const Collective> collectives,
                                 std::span<const Mode> modes) {
      for (const Collective collective : collectives) {
        for (const Mode mode : modes) {
          const std::string name = audit::function_name(collective, mode);
          if (defined.contains(name) || defined.contains(name + "_c")) return;
        }
      }
      throw InputError{fmt::format(
          "--preload: {} does not define {}; in C++, include mpi.h so that it has C linkage",
          preload_,
          collectives.size() == 1 ? audit::function_name(collectives[0], modes[0])
                                  : "any of the audited functions")};
    };
    const std::span<const Mode> modes =
        scope_.modes.empty() ? std::span<const Mode>{all_modes} : scope_.modes;
    const std::span<const Collective> collectives =
        scope_.collectives.empty() ? all_collectives() : scope_.collectives;
    for (const Collective collective : scope_.collectives) require_one({&collective, 1}, modes);
    for (const Mode mode : scope_.modes) require_one(collectives, {&mode, 1});
    for (const std::string& text : choice_.cases) {
      const verify::Case test = verify::parse_case(text);
      require_one({&test.spec.collective, 1}, {&test.mode, 1});
    }
    require_one(collectives, modes);
    scope_.filter.restrict_to_functions(defined);
  }

  void complete_scope() {
    if (!preload_.empty()) restrict_to_preload();
    if (scope_.collectives.empty()) scope_.collectives.assign_range(all_collectives());
    const std::vector<Collective> of_all_shards = std::exchange(scope_.collectives, {});
    for (std::size_t index = 0; index < of_all_shards.size(); ++index) {
      if (shard_.holds(index)) scope_.collectives.push_back(of_all_shards[index]);
    }
    if (scope_.modes.empty()) scope_.modes.assign_range(all_modes);
    scope_.communicators =
        choice_.communicators.empty() ? audit::default_communicators() : choice_.communicators;
    scope_.level = choice_.matrix.level;
    scope_.seed = choice_.matrix.seed;
    if (launch_.backend == mpi::Backend::smpi) {
      std::erase_if(scope_.communicators, [](verify::Groups groups) { return groups.second > 0; });
    }
    scope_.may_span_gigabytes = memory_per_job(1) >= gibibytes(4);
  }

  void open_journal() {
    const std::string report = reports_.first_file();
    const std::string path =
        report.empty() ? study::cached_journal_path("audit", shard_) : report + ".partial";
    if (path.empty()) return;
    std::error_code without_preload;
    journal_.emplace(
        path,
        fmt::format("audit {} {} {} {}/{}", fmt::join(choice_.matrix_words, " "),
                    fmt::join(backend_.words(), " "), preload_, shard_.number, shard_.count),
        fmt::format("audit {}",
                    fs::last_write_time(preload_, without_preload).time_since_epoch().count()));
  }

  /// The user's launcher or batch job may have fewer slots.
  bool can_launch(audit::Library& library, int rank_count) const {
    if (launch_.backend == mpi::Backend::smpi || mpi::runs_on_this_machine(launch_)) return true;
    try {
      library.alone({.spec = {.collective = Collective::barrier, .first_group = rank_count}});
      return true;
    } catch (const InputError& error) {
      fmt::print(stderr, "The cases on {} ranks are left out: {}\n", rank_count, error.what());
      return false;
    }
  }

  Verification run_audit(audit::Library& library) {
    if (choice_.communicators.empty() &&
        can_launch(library, audit::default_long_message_rank_count))
      scope_.long_message_rank_count = audit::default_long_message_rank_count;
    open_journal();
    const int cores = available_cores();
    const int default_jobs = launch_.launcher.empty() ? std::min(cores, std::max(2, cores / 4)) : 1;
    // Each cause's program is written at once, so that an interruption loses no finding.
    const std::vector<audit::SearchResult> results = audit::run_searches(
        scope_, library,
        {.jobs = jobs_ > 0 ? jobs_ : default_jobs,
         .journal = journal_ ? &*journal_ : nullptr,
         .on_cause = [this](const verify::FailedCase& failed) { write_program(failed); }});
    for (const audit::SearchResult& result : results) {
      launches_ += result.launches;
      for (const audit::Cause& cause : result.causes)
        grouped_programs_.insert(get_program_path(cause.shrunk.test));
    }
    const int earlier_launches = library.launches();
    Verification verification = audit::summarise_searches(results, library, known_);
    launches_ += library.launches() - earlier_launches;
    return verification;
  }

  Verification run_cases(audit::Library& library) {
    if (!choice_.matrix_words.empty()) {
      throw InputError{
          fmt::format("--case and {} are mutually exclusive", choice_.matrix_words.front())};
    }
    std::vector<verify::Case> cases;
    for (const std::string& text : choice_.cases) {
      cases.push_back(verify::parse_case(text));
      if (!mpi::RunRequest{cases.back()}.is_native()) {
        throw InputError{"--case: name no algorithm; collsim verify checks ours"};
      }
    }
    launches_ = static_cast<int>(cases.size());
    return audit::run_cases(cases, library, known_);
  }

  std::string command_for(const Finding& finding) const {
    std::vector<std::string> words{"audit"};
    words.append_range(backend_.words());
    if (!preload_.empty()) words.insert(words.end(), {"--preload", preload_});
    return choice_.command_for(finding, std::move(words));
  }

  std::string get_program_path(const verify::Case& test) const {
    return fs::path{programs_} / audit::program_name(test);
  }

  std::string write_program(const verify::FailedCase& failed) const {
    std::vector<std::string> launch_words = launch_.launcher_options;
    if (!preload_.empty())
      launch_words.insert(
          launch_words.end(),
          {"env", "LD_PRELOAD=" + fs::absolute(preload_).lexically_normal().string()});
    std::error_code reported_by_output;
    fs::create_directories(programs_, reported_by_output);
    std::string path = get_program_path(failed.test);
    Output{path}.write(audit::program_for(failed, launch_words));
    return path;
  }

  static constexpr std::array all_modes{Mode::blocking, Mode::nonblocking, Mode::persistent};

  mpi::LaunchOptions launch_;
  audit::KnownFindings known_;
  std::optional<study::Journal> journal_;
  /// Those of causes that the report lists under another finding.
  std::set<std::string> grouped_programs_;
  Shard shard_;
  bool shards_itself_ = false;
  int jobs_ = 0;
  int launches_ = 0;
  audit::Scope scope_;
  CaseChoice choice_;
  std::string preload_;
  std::string programs_ = "audit-findings";
  BackendChoice backend_ = BackendChoice::without_sim(Seconds{4});
  VerificationReports reports_;
};

const Registration<Audit> audit_registration{
    "audit",
    "Look for faults in the MPI library's own collectives",
    {"collsim audit --json findings.json",
     "collsim audit --collective allreduce --preload ./libmine.so",
     "collsim audit --backend smpi --collective bcast --launcher-options=--cfg=smpi/bcast:impi"}};

}  // namespace
}  // namespace collsim::cli
