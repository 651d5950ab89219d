#pragma once

#include <vector>

#include "collsim/platform/fabric.hpp"
#include "collsim/results/results.hpp"
#include "collsim/sim/executor/observer.hpp"

namespace collsim::sim {

/// Splits the time of a call along its critical path.
///
/// It stores no graph. Each rank and each message in flight carries the split of the longest path
/// that leads to it, and a rank takes over that of the message which wakes it.
class CriticalPath final : public Observer {
 public:
  CriticalPath(platform::Fabric& fabric, Bytes header) : fabric_{fabric}, header_{header} {}

  /// Of the rank that finished last.
  const TimeSplit& split() const { return longest_.split; }
  /// Whether a switch took part.
  bool used_aggregators() const { return used_aggregators_; }

  void on_resume(const SimulatedEndpoint& rank) override;
  void on_pause(const SimulatedEndpoint& rank) override;
  void on_memory_stall(const SimulatedEndpoint& rank) override;
  void on_wire_wait(const SimulatedEndpoint& rank, Seconds time) override;
  void on_post(EndpointId rank, Message& message) override;
  void on_launch(const Message& send, Seconds when) override;
  void on_deliver(const Message& send, const Message& receive) override;

 private:
  struct Path {
    Seconds end;
    TimeSplit split;

    void extend(Seconds until, Seconds TimeSplit::* part);
  };
  struct RankPaths {
    Path own;
    Path heard;  ///< That of the last of its transfers to complete.
  };

  void hear(const Message& message, const Path& path);

  platform::Fabric& fabric_;
  Bytes header_;
  std::vector<RankPaths> ranks_;
  std::vector<Path> in_flight_;  ///< By Message::note.
  std::vector<std::uint32_t> spare_notes_;
  Path longest_;
  bool used_aggregators_ = false;
};

}  // namespace collsim::sim
