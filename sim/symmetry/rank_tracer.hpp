#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <vector>

#include "collsim/platform/fabric.hpp"
#include "collsim/sim/analysis/isolated_endpoint.hpp"

namespace collsim::sim {

/// What one rank does in a call.
struct RankTrace {
  struct Transfer {
    EndpointId peer;
    BranchId branch_id;
    Direction direction;
    /// Equal for a send and its receive, and otherwise different.
    std::uint64_t message_hash;
  };

  /// A hash of all that decides the rank's timing, except who its peers and its links are: the
  /// order of its steps, their sizes, and the latency and length of its routes.
  std::uint64_t signature = 0;
  std::vector<Transfer> transfers;
  /// The routes of its sends and of its memory traffic, one after another.
  std::vector<platform::LinkId> links;
};

/// The rank's timing depends on more than a trace holds.
struct UntraceableStep : std::exception {};

/// Traces the ranks of a call, one at a time.
class RankTracer final : private IsolatedEndpoint {
 public:
  RankTracer(const CollectiveSpec& spec, Mode mode, platform::Fabric& fabric,
             const platform::HostCosts& costs, std::span<const platform::NodeId> hosts);

  /// The trace is valid until the next call. Throws UntraceableStep, and what the algorithm and the
  /// fabric throw.
  const RankTrace& trace_rank(EndpointId rank);

 private:
  enum class Event : std::uint8_t { send, receive, release, fork, join, decision, route, end };
  enum class Work : std::uint8_t { reduction, copy, page_faults, time };

  Transfer& post(const TransferDescriptor& descriptor) override;
  void release(Transfer& transfer) override;
  void reduce(const Slice& left, const Slice& right, const Slice& result, Location where) override;
  void copy(const Slice& from, const Slice& to, Location where) override;
  void spend(Seconds time) override;
  void charge_packing(Bytes size) override;
  void charge_page_faults(Bytes size) override;
  bool launch_kernel(GpuKernel kernel) override;
  void launch(const AggregationTask& task) override;
  void on_decision(const Decision& decision) override;
  void on_fork(BranchId parent, int branches) override;
  void on_join(BranchId parent, int branches) override;

  void add_event(Event event, std::uint64_t value);
  void add_work(Work work, Bytes size);
  void add_route(const platform::FlowKey& key);
  Count& get_message_count(Direction direction, EndpointId peer);

  RankCalls calls_;
  platform::Fabric& fabric_;
  std::vector<platform::Device> devices_;
  bool has_work_costs_;

  EndpointId rank_ = 0;
  RankTrace trace_;
  /// A hash of the work since the last event. Only its totals matter, and not its order.
  std::uint64_t work_hash_ = 0;
  /// The running rank's sends to each peer, and its receives.
  std::vector<Count> message_counts_;
};

}  // namespace collsim::sim
