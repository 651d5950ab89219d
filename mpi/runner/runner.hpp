#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "collsim/mpi/runner/trial.hpp"

namespace collsim::mpi {

/// Carries out orders, on the first ranks of MPI_COMM_WORLD. Every rank has one, and gives it the
/// same orders.
class Runner {
 public:
  Runner(Team& team, Listener& listener);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  /// The record is complete on the leader only.
  Record carry_out(const RunRequest& order);

 private:
  /// The sizes of the groups, and the topology's text if there is one.
  using CommKey = std::tuple<int, int, std::string>;

  static CommKey make_comm_key(const CollectiveSpec& spec);
  MPI_Comm native_comm(const CollectiveSpec& spec);
  void follow_up_native(const RunRequest& order, Trial& trial, Record& record);

  Rig rig_;
  std::map<CommKey, NativeComm> native_comms_;
  /// Kept, so that no new communicator takes over their stray messages.
  std::vector<decltype(native_comms_)::node_type> spoilt_comms_;
};

}  // namespace collsim::mpi
