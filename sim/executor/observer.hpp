#pragma once

#include <cstdint>

#include "collsim/core/transfer.hpp"

namespace collsim {
struct Decision;
}

namespace collsim::sim {

class SimulatedEndpoint;

/// A transfer in the in-process executor.
struct Message : Transfer {
  SimulatedEndpoint* owner = nullptr;
  Message* partner = nullptr;  ///< The other end, once they are matched.
  Message* next_unmatched = nullptr;
  Seconds posted_at;
  std::uint32_t note = 0;  ///< For the observer, which may set it when the transfer is posted.
  /// It stands in for an eager send, which has already completed.
  bool is_buffered = false;
  bool has_arrived = false;
};

/// Sees every step of a call. The executor itself moves no payload: an observer does that, or
/// tracks it, or checks it. Any method may throw a Fault.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void on_post(EndpointId /*rank*/, Message& /*message*/) {}
  /// The two ends are of one size. `receive.peer` is the sender, and `send.peer` the receiver.
  virtual void on_deliver(const Message& /*send*/, const Message& /*receive*/) {}
  virtual void on_release(EndpointId /*rank*/, const Message& /*message*/) {}

  // These five are only called where there is a network, and so time.
  /// A rank is about to take steps, or has taken all that it can. Its clock says when.
  virtual void on_resume(const SimulatedEndpoint& /*rank*/) {}
  virtual void on_pause(const SimulatedEndpoint& /*rank*/) {}
  /// A paused rank's clock now includes the time that its work waited for its node's memory.
  virtual void on_memory_stall(const SimulatedEndpoint& /*rank*/) {}
  /// A running rank or switch is about to wait for `time` while its data streams.
  virtual void on_wire_wait(const SimulatedEndpoint& /*rank*/, Seconds /*time*/) {}
  /// A send is due to leave at `when`. Unless it is buffered, it has its partner.
  virtual void on_launch(const Message& /*send*/, Seconds /*when*/) {}

  struct Step {
    EndpointId rank;
    BranchId branch_id;
    Location where;
  };
  virtual void on_reduce(const Step& /*step*/, const Slice& /*left*/, const Slice& /*right*/,
                         const Slice& /*result*/) {}
  virtual void on_copy(const Step& /*step*/, const Slice& /*from*/, const Slice& /*to*/) {}
  virtual void on_allocate(EndpointId /*rank*/, BufferId /*buffer*/, Bytes /*size*/) {}

  virtual void on_fork(EndpointId /*rank*/, BranchId /*parent*/, int /*branches*/) {}
  virtual void on_join(EndpointId /*rank*/, BranchId /*parent*/, int /*branches*/) {}
  virtual void on_decision(const Step& /*step*/, const Decision& /*decision*/) {}
};

}  // namespace collsim::sim
