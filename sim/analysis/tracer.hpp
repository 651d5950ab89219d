#pragma once

#include <set>

#include "collsim/platform/fabric.hpp"
#include "collsim/results/trace.hpp"
#include "collsim/sim/executor/observer.hpp"

namespace collsim::sim {

/// Records a call's timeline, up to `max_events` spans and arrows.
class Tracer final : public Observer {
 public:
  /// `next`, if any, sees what a CriticalPath needs to.
  Tracer(const platform::Fabric& fabric, std::size_t max_events, Observer* next)
      : fabric_{fabric}, max_events_{max_events}, next_{next} {}

  const Trace& trace() const { return trace_; }

  void on_resume(const SimulatedEndpoint& rank) override;
  void on_pause(const SimulatedEndpoint& rank) override;
  void on_memory_stall(const SimulatedEndpoint& rank) override;
  void on_wire_wait(const SimulatedEndpoint& rank, Seconds time) override;
  void on_post(EndpointId rank, Message& message) override;
  void on_launch(const Message& send, Seconds when) override;
  void on_deliver(const Message& send, const Message& receive) override;
  void on_release(EndpointId rank, const Message& message) override;
  void on_reduce(const Step& step, const Slice& left, const Slice& right,
                 const Slice& result) override;
  void on_copy(const Step& step, const Slice& from, const Slice& to) override;

 private:
  bool has_room();
  /// Ends a span of the running endpoint at its clock.
  void close_span(Trace::Activity activity, Bytes size = {}, EndpointId peer = 0);

  const platform::Fabric& fabric_;
  std::size_t max_events_;
  Observer* next_;
  Trace trace_;
  const SimulatedEndpoint* running_ = nullptr;
  std::vector<Seconds> drawn_until_;
  std::set<EndpointId> first_indices_;  ///< The global index of rank 0 of each job but the first.
};

}  // namespace collsim::sim
