#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <mpi.h>

#include "collsim/core/collective.hpp"
#include "collsim/support/units.hpp"

namespace collsim::dropin {

/// Calls that are alike in all of this share a row of the report.
struct CallKind {
  Collective collective = Collective::barrier;
  Mode mode = Mode::blocking;
  int ranks = 0;
  int remote_ranks = 0;  ///< Not zero on an inter-communicator.
  Count size = 0;        ///< In bytes, as a scenario counts them.
  std::string datatype;  ///< These two are set for a reduction by a predefined op.
  std::string op;
  std::string topology;  ///< As text, for a neighbourhood collective.
  std::string served_by;
  std::vector<std::pair<std::string, std::string>> declined;  ///< Components, and their reasons.
  bool is_checked = false;

  auto operator<=>(const CallKind&) const = default;
};

/// Counts the calls that this rank speaks for, which for each call is one rank.
class Report {
 public:
  void add(const CallKind& call);

  /// All ranks of `comm` call it, and the first writes the report and its scenario.
  /// Throws InputError.
  void write(MPI_Comm comm, const std::string& path, const std::string& chain) const;

 private:
  std::mutex mutex_;
  std::map<CallKind, Count> calls_;
};

}  // namespace collsim::dropin
