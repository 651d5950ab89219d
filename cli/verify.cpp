#include <algorithm>

#include "collsim/cli/backend.hpp"
#include "collsim/cli/verification.hpp"
#include "collsim/mpi/launcher/campaign.hpp"
#include "collsim/study/progress.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/process/available_memory.hpp"
#include "collsim/verify/campaign/campaign.hpp"
#include "collsim/verify/campaign/subjects.hpp"

namespace collsim::cli {
namespace {

class Verify final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options{
        plugin_option(plugins_),
        list_option("algorithms", "COLLECTIVE[/ALGORITHM]", patterns_,
                    "COLLECTIVE or COLLECTIVE/ALGORITHM (default: the plug-ins', or else all)"),
        {.name = "--chain",
         .value = "LINKS",
         .help = "Verify a chain such as ucc,sharp,ring, with every fault, in place of algorithms; "
                 "or all",
         .read = [this](const std::string& text) { add_chains(text); },
         .may_repeat = true}};
    std::ranges::move(choice_.options("1..33 and a few more, or 1..6 if launched"),
                      std::back_inserter(options));
    options.push_back(jobs_option(jobs_));
    options.push_back(flag("--in-process", is_in_process_,
                           "Start no worker process, so that a debugger sees the algorithm"));
    options.push_back(flag("--allow-globals", allows_globals_,
                           "Accept a plug-in that writes its global variables"));
    return backend_.options(reports_.options(std::move(options)));
  }

  ExitStatus run() override {
    reports_.check_paths(plugins_);
    const std::optional<mpi::LaunchOptions> launch = backend_.launch_options(plugins_);
    if (launch && is_in_process_) throw InputError{"--in-process needs --backend sim"};
    adds_large_jobs_ = choice_.communicators.empty() && !launch;
    if (choice_.communicators.empty())
      choice_.communicators = verify::parse_groups(launch ? "1..6" : "1..33");
    if (launch) choice_.matrix.largest = verify::buffer_limit_of(choice_.matrix.level);
    Verification verification = run_campaign(campaign(), launch);
    if (verification.total(&SubjectResult::cases) == 0) {
      throw InputError{"no case was checked: none meets the preconditions and fits in memory"};
    }
    for (SubjectResult& subject : verification.subjects) {
      for (Finding& finding : subject.findings) finding.reproduce = command_for(finding);
      if (has_cases(subject, verification) || !needs_cases(subject)) continue;
      subject.lacks_cases = true;
      subject.note =
          "no case was checked: none meets its preconditions and fits in memory; "
          "choose some with --ranks or --case";
    }
    return reports_.write("verify", verification);
  }

 private:
  /// Only a built-in algorithm that was not named may go without, when the user has limited the
  /// ranks.
  bool needs_cases(const SubjectResult& subject) const {
    if (adds_large_jobs_ && subject.algorithm != verify::chain_name) return true;
    return std::ranges::any_of(verify::algorithms_matching({}),
                               [&](const Algorithm* algorithm) {
                                 return algorithm->is_plugged_in &&
                                        algorithm->collective == subject.collective &&
                                        algorithm->name == subject.algorithm;
                               }) ||
           std::ranges::contains(
               patterns_, std::string{name_of(subject.collective)} + '/' + subject.algorithm);
  }

  /// On either kind of communicator, unless the matrix has both.
  bool has_cases(const SubjectResult& subject, const Verification& verification) const {
    if (adds_large_jobs_ || !choice_.cases.empty()) return subject.cases > 0;
    return std::ranges::any_of(verification.subjects, [&](const SubjectResult& other) {
      return other.cases > 0 && other.collective == subject.collective &&
             other.algorithm == subject.algorithm;
    });
  }

  verify::Campaign campaign() const {
    verify::Campaign campaign;
    for (const std::string& text : choice_.cases) {
      const verify::Case test = verify::parse_case(text);
      if (test.spec.selection.algorithm == nullptr) {
        throw InputError{"--case: name an algorithm too, as in allreduce/ring"};
      }
      campaign.add_case(test);
    }
    if (!choice_.cases.empty() && patterns_.empty()) return campaign;

    const bool only_plugins = patterns_.empty() && !plugins_.empty();
    const bool is_everything = patterns_.empty() && plugins_.empty() && chains_.empty();
    const std::vector<ChainText> chains = is_everything ? verify::sample_chains() : chains_;
    const std::vector<const Algorithm*> algorithms = verify::algorithms_matching(patterns_);
    for (const Collective collective : all_collectives()) {
      if (!std::ranges::contains(algorithms, collective, &Algorithm::collective)) continue;
      for (const Algorithm* algorithm : algorithms) {
        if (algorithm->collective != collective || !chains_.empty()) continue;
        if (!only_plugins || algorithm->is_plugged_in) add_algorithm(*algorithm, campaign);
      }
      if (!chains.empty())
        campaign.add_chains(collective, chains, choice_.communicators, choice_.matrix);
    }
    return campaign;
  }

  void add_algorithm(const Algorithm& algorithm, verify::Campaign& campaign) const {
    campaign.add_matrix(algorithm, choice_.communicators, choice_.matrix);
    if (adds_large_jobs_)
      campaign.add_large_jobs(algorithm, choice_.communicators.back().ranks() + 1, choice_.matrix);
  }

  void add_chains(const std::string& text) {
    if (text == "all") {
      std::ranges::move(verify::sample_chains(), std::back_inserter(chains_));
    } else {
      chains_.push_back(Chain{parse_chain(text)}.text());
    }
  }

  Verification run_campaign(const verify::Campaign& campaign,
                            const std::optional<mpi::LaunchOptions>& launch) const {
    study::Progress progress{"batches of cases"};
    verify::CampaignOptions options{
        .jobs = jobs_,
        .memory = memory_per_job(jobs_),
        .shrinks = choice_.cases.empty(),
        .on_progress = [&](Count done, Count total) { progress.update(done, total); }};
    if (choice_.cases.empty()) options.buffer_limit = verify::buffer_limit_of(choice_.matrix.level);
    if (!allows_globals_) options.watched_plugins = plugins_;
    if (is_in_process_) return verify::run_campaign_in_process(campaign, options);
    return launch ? mpi::launch_campaign(campaign, *launch, options)
                  : verify::run_campaign(campaign, options);
  }

  std::string command_for(const Finding& finding) const {
    std::vector<std::string> words{"verify"};
    for (const std::string& plugin : plugins_) words.insert(words.end(), {"--plugin", plugin});
    words.append_range(backend_.words());
    if (allows_globals_) words.emplace_back("--allow-globals");
    const std::string subject = std::string{name_of(finding.collective)} + '/' + finding.algorithm;
    return choice_.command_for(finding, std::move(words), {"--jobs", "1", subject});
  }

  std::vector<std::string> plugins_;
  std::vector<std::string> patterns_;
  std::vector<ChainText> chains_;
  CaseChoice choice_;
  BackendChoice backend_{Seconds{20}};
  int jobs_ = 1;
  bool is_in_process_ = false;
  bool allows_globals_ = false;
  bool adds_large_jobs_ = false;
  VerificationReports reports_;
};

const Registration<Verify> verify_registration{
    "verify",
    "Check algorithms against the definition of their collective",
    {"collsim verify allreduce/ring --ranks 1..33",
     "collsim verify --level thorough --junit out.xml", "collsim verify --plugin libmine.so"}};

}  // namespace
}  // namespace collsim::cli
