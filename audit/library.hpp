#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>

#include "collsim/audit/causes.hpp"
#include "collsim/audit/filter.hpp"
#include "collsim/mpi/launcher/launcher.hpp"

namespace collsim::audit {

/// Does what `launch` does. A test may stand in for the MPI library here.
using Launcher = std::function<void(std::span<const mpi::RunRequest>, const mpi::LaunchOptions&,
                                    const mpi::LaunchHandlers&)>;

/// The library under audit. Only `alone` waits the full timeout for a hang: what the others see
/// is a suspicion.
class Library {
 public:
  /// Shrinking stays within the cases that `filter` admits.
  Library(mpi::LaunchOptions options, Launcher launcher, CaseFilter filter = {});

  /// One launch, which outlasts wrong results. Gives how many of `cases` it got through.
  std::size_t sweep(std::span<const verify::Case> cases,
                    const std::function<void(const verify::Case&, const mpi::Record&)>& on_record);

  /// One case in a launch of its own.
  mpi::Record alone(const verify::Case& test);
  /// The same without the user's options and preloaded library, if there are any and it can run so.
  std::optional<mpi::Record> alone_by_default(const verify::Case& test);

  /// A failure shrunk and then confirmed alone. Nothing if it does not recur alone.
  std::optional<verify::FailedCase> isolate(const verify::FailedCase& failed, const Causes& known);

  int launches() const { return launches_; }

 private:
  /// Each case is ordered as `prototype` is. Stops at the first failure that ends the launch.
  std::size_t launch_once(
      std::span<const verify::Case> cases, mpi::LaunchOptions options,
      const mpi::RunRequest& prototype,
      const std::function<void(const verify::Case&, const mpi::Record&)>& on_record);
  mpi::Record alone_with(const verify::Case& test, const mpi::LaunchOptions& options);
  std::optional<verify::FailedCase> simpler_failure(const verify::FailedCase& failed,
                                                    const Causes& known);

  mpi::LaunchOptions confirming_options_;
  mpi::LaunchOptions searching_options_;
  Launcher launcher_;
  CaseFilter filter_;
  /// By a case's text, since the modes of a collective often shrink to the same case.
  std::map<std::string, mpi::Record> confirmed_;
  std::set<std::pair<std::string, Symptom>> minimal_;
  /// The shrinking candidates that have passed. Successive steps share most of theirs.
  std::set<std::string> passed_;
  int launches_ = 0;
};

}  // namespace collsim::audit
