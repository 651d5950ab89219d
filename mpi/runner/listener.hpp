#pragma once

#include "collsim/results/finding.hpp"

namespace collsim::mpi {

/// Hears what a runner has to say in the middle of an order.
class Listener {
 public:
  /// Called on the leader about once a second during long work.
  virtual void on_progress() = 0;
  /// Called on a rank that cannot go on. Others may be waiting for it, so it must end the launch.
  [[noreturn]] virtual void on_fault(const Failure& failure) = 0;

 protected:
  ~Listener() = default;
};

}  // namespace collsim::mpi
