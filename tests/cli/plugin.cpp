// Broadcasts that go wrong, or that let a test see and steer the worker that runs them.

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>

#include <unistd.h>

#include "collsim/core/algorithm.hpp"

namespace collsim {
namespace {

Task send_to(Comm comm, Bcast call, int served) {
  if (comm.rank() != call.root && comm.rank() < served) co_await comm.receive(call.data, call.root);
  for (Rank rank = 0; comm.rank() == call.root && rank < served; ++rank) {
    if (rank != call.root) co_await comm.send(call.data, rank);
  }
}

Task forgetful(Comm comm, Bcast call) { return send_to(comm, call, comm.size() - 1); }

Task stuck(Comm comm, Bcast call) {
  co_await comm.receive(call.data, (comm.rank() + 1) % comm.size());
}

Task crashing(Comm comm, Bcast call) {
  if (comm.size() == 3) std::raise(SIGSEGV);
  return send_to(comm, call, comm.size());
}

/// On the heap, where `run` does not see it as a plug-in's global state.
const auto call_count = std::make_unique<int>();

/// Adds its rank count to the file `calls`. On three ranks, it takes the file `kill` as an order to
/// die, and waits while there is a file `hold`. With a file `crash`, its second call does so.
Task watched(Comm comm, Bcast call) {
  if (comm.rank() == 0) std::ofstream{"calls", std::ios::app} << comm.size() << '\n';
  if (comm.rank() == 0 && ++*call_count == 2 && std::remove("crash") == 0) std::raise(SIGSEGV);
  if (comm.size() == 3 && std::remove("kill") == 0) std::raise(SIGKILL);
  while (comm.size() == 3 && access("hold", F_OK) == 0) usleep(10'000);
  return send_to(comm, call, comm.size());
}

Declaration named(std::string_view name) { return {.name = name, .serves = {{Collective::bcast}}}; }

const Registration forgetful_entry{forgetful, named("forgetful")};
const Registration stuck_entry{stuck, named("stuck")};
const Registration crashing_entry{crashing, named("crashing")};
const Registration watched_entry{watched, named("watched")};

}  // namespace
}  // namespace collsim
