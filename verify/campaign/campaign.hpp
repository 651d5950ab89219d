#pragma once

#include <functional>
#include <span>
#include <vector>

#include "collsim/results/verification.hpp"
#include "collsim/verify/campaign/chain_matrix.hpp"
#include "collsim/verify/campaign/matrix.hpp"
#include "collsim/verify/campaign/shrink.hpp"
#include "collsim/verify/check.hpp"

namespace collsim::verify {

/// Cases of one subject. They are made where they run, so that a campaign needs little memory.
struct Batch {
  std::size_t subject = 0;
  std::function<std::vector<Case>()> make_cases;
  int ranks = 1;
  /// Otherwise `make_cases` runs only our own code, and may take longer than the timeout.
  bool runs_preconditions = true;
};

/// What is to be verified. Each subject's batches come smallest first.
struct Campaign {
  std::vector<SubjectResult> subjects;
  std::vector<Batch> batches;

  void add_matrix(const Algorithm& algorithm, std::span<const Groups> communicators,
                  const MatrixOptions& options);
  /// Adds a few jobs of `min_ranks` or more to the subject that `add_matrix` has just added.
  void add_large_jobs(const Algorithm& algorithm, int min_ranks, const MatrixOptions& options);
  void add_chains(Collective collective, const std::vector<ChainText>& chains,
                  std::span<const Groups> communicators, const MatrixOptions& options);
  void add_case(const Case& test);
};

struct CampaignOptions {
  int jobs = 1;
  Bytes memory = gibibytes(1);                ///< For each job.
  Bytes buffer_limit = default_buffer_limit;  ///< See Checker::check_within.
  bool shrinks = true;
  /// The CPU time after which an algorithm that takes no step counts as looping for ever.
  Seconds timeout{1};
  /// Plug-ins that fail a case if they write their global variables.
  std::vector<std::string> watched_plugins;
  std::function<void(Count done, Count total)> on_progress;
};

/// Runs a campaign in this machine's memory, in worker processes, so that a crash or an endless
/// loop is a finding like any other. There is one finding for each subject and kind of fault. It
/// has no case if none shows it alone, as when a precondition crashes or a plug-in keeps state.
Verification run_campaign(const Campaign& campaign, const CampaignOptions& options);

/// The same in this process, for a debugger: nothing is shrunk, and a crash ends the process.
Verification run_campaign_in_process(const Campaign& campaign, const CampaignOptions& options);

/// With its case's text, but no command yet.
Finding finding_of(const FailedCase& failed);

}  // namespace collsim::verify
