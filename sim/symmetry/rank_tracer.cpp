#include "collsim/sim/symmetry/rank_tracer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "collsim/core/registry/dispatch_log.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::sim {
namespace {

/// An endless algorithm must not fill the memory.
constexpr std::size_t max_traced_transfers = 1 << 22;

bool has_work_costs(const platform::HostCosts& costs, const platform::Fabric& fabric) {
  return std::min({costs.reduce_rate, costs.copy_rate, costs.page_fault_rate}) !=
             platform::HostCosts::instant ||
         fabric.nodes().get_inner_path().total_bandwidth.has_value();
}

std::uint64_t pack_ranks(EndpointId source, EndpointId destination) {
  return static_cast<std::uint64_t>(source) << 32 | static_cast<std::uint64_t>(destination);
}

}  // namespace

RankTracer::RankTracer(const CollectiveSpec& spec, Mode mode, platform::Fabric& fabric,
                       const platform::HostCosts& costs, std::span<const platform::NodeId> hosts)
    : calls_{spec, mode},
      fabric_{fabric},
      devices_{platform::assign_devices(hosts)},
      has_work_costs_{has_work_costs(costs, fabric)},
      message_counts_(2 * hosts.size()) {}

const RankTrace& RankTracer::trace_rank(EndpointId rank) {
  for (const RankTrace::Transfer& transfer : trace_.transfers)
    get_message_count(transfer.direction, transfer.peer) = 0;
  trace_.signature = 1;
  trace_.transfers.clear();
  trace_.links.clear();
  rank_ = rank;
  run_rank(calls_, rank);
  if (!is_finished()) throw UntraceableStep{};
  const platform::Device& device = devices_[rank];
  if (fabric_.nodes().can_saturate_memory(device))
    add_route({.source = device, .destination = device, .protocol = platform::Protocol::memory});
  add_event(Event::end, 0);
  return trace_;
}

inline void RankTracer::add_event(Event event, std::uint64_t value) {
  // Lighter than `mix`, since each event waits for the one before.
  constexpr std::uint64_t multiplier = 0x9e3779b97f4a7c15;
  const std::uint64_t bits =
      (value << 3 | std::to_underlying(event)) + std::exchange(work_hash_, 0);
  trace_.signature = std::rotl((trace_.signature ^ bits) * multiplier, 29);
}

inline void RankTracer::add_work(Work work, Bytes size) {
  if (has_work_costs_) work_hash_ += mix(0, std::to_underlying(work)) * size.value;
}

inline Count& RankTracer::get_message_count(Direction direction, EndpointId peer) {
  return message_counts_[2 * static_cast<std::size_t>(peer) + std::to_underlying(direction)];
}

void RankTracer::add_route(const platform::FlowKey& key) {
  const platform::Route route = fabric_.route(key);
  if (!route.fat_pipes().empty()) throw UntraceableStep{};
  for (const platform::LinkId link : route.links) trace_.links.push_back(link);
  work_hash_ += std::bit_cast<std::uint64_t>(route.latency.value) +
                std::rotl(std::bit_cast<std::uint64_t>(route.bandwidth.value), 17);
  add_event(Event::route, route.links.size() << 1 | (key.is_within_node() ? 1U : 0U));
}

Transfer& RankTracer::post(const TransferDescriptor& descriptor) {
  const EndpointId peer = descriptor.peer;
  if (descriptor.is_control || descriptor.envelope != nullptr || peer >= std::ssize(devices_) ||
      trace_.transfers.size() == max_traced_transfers) {
    throw UntraceableStep{};
  }
  const bool is_send = descriptor.direction == Direction::send;
  const auto size = static_cast<std::uint64_t>(descriptor.size().value);
  const std::uint64_t shape = size * branch_id_count + descriptor.branch_id;
  add_event(is_send ? Event::send : Event::receive, shape);
  if (is_send) add_route({.source = devices_[rank_], .destination = devices_[peer]});

  const auto ordinal = static_cast<std::uint64_t>(get_message_count(descriptor.direction, peer)++);
  const std::uint64_t ends = is_send ? pack_ranks(rank_, peer) : pack_ranks(peer, rank_);
  trace_.transfers.emplace_back(peer, descriptor.branch_id, descriptor.direction,
                                mix(ends, ordinal) * (2 * shape + 1));
  return IsolatedEndpoint::post(descriptor);
}

void RankTracer::release(Transfer& transfer) {
  add_event(Event::release, static_cast<NumberedTransfer&>(transfer).index);
  IsolatedEndpoint::release(transfer);
}

void RankTracer::reduce(const Slice& /*left*/, const Slice& /*right*/, const Slice& result,
                        Location /*where*/) {
  add_work(Work::reduction, result.bytes());
}

void RankTracer::copy(const Slice& /*from*/, const Slice& to, Location /*where*/) {
  add_work(Work::copy, to.bytes());
}

void RankTracer::charge_packing(Bytes size) { add_work(Work::copy, size); }

void RankTracer::charge_page_faults(Bytes size) { add_work(Work::page_faults, size); }

void RankTracer::spend(Seconds time) {
  work_hash_ += mix(std::to_underlying(Work::time), std::bit_cast<std::uint64_t>(time.value));
}

bool RankTracer::launch_kernel(GpuKernel /*kernel*/) { throw UntraceableStep{}; }

void RankTracer::launch(const AggregationTask& /*task*/) { throw UntraceableStep{}; }

void RankTracer::on_decision(const Decision& decision) {
  add_event(Event::decision, static_cast<std::uint64_t>(decision.kind));
}

void RankTracer::on_fork(BranchId parent, int /*branches*/) { add_event(Event::fork, parent); }

void RankTracer::on_join(BranchId parent, int /*branches*/) { add_event(Event::join, parent); }

}  // namespace collsim::sim
