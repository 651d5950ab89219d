#include "collsim/verify/scaling/smaller_case.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/core/call/serve.hpp"
#include "collsim/core/chain/chain.hpp"
#include "collsim/support/error.hpp"
#include "collsim/verify/campaign/topologies.hpp"

namespace collsim::verify {
namespace {

int halve_count(int count) {
  const auto is_power_of_two = [](int value) {
    return std::has_single_bit(static_cast<unsigned>(value));
  };
  if (count <= 2) return count;
  int half = count / 2;
  if (is_power_of_two(count)) return half;
  half += (count - half) % 2;
  return std::min(is_power_of_two(half) ? half + 2 : half, count);
}

/// Appends the ranks of a group that the smaller case keeps, in order.
void select_ranks(const CollectiveSpec& spec, Group group, std::vector<EndpointId>& kept) {
  const NodeMap node_map{spec.nodes};
  const NodeLayout& layout = node_map.layout_of(group);
  const int node_count = halve_count(layout.node_count());
  const bool keeps_all_nodes = node_count == layout.node_count();
  for (Rank rank = 0; rank < group.size; ++rank) {
    const int node = layout.node_of(rank);
    // The last node stays, as it may be the only one that is not full.
    const bool is_kept = keeps_all_nodes
                             ? layout.position_of(rank) < halve_count(layout.size_of(node))
                             : node < node_count - 1 || node == layout.node_count() - 1;
    if (is_kept) kept.push_back(group[rank]);
  }
}

template <class Value>
std::vector<Value> select_values(const std::vector<Value>& values, std::span<const EndpointId> kept,
                                 Count first_index = 0) {
  std::vector<Value> selected;
  if (values.empty()) return selected;
  selected.reserve(kept.size());
  for (const EndpointId rank : kept) selected.push_back(values[first_index + rank]);
  return selected;
}

std::vector<Count> select_counts(const CollectiveSpec& spec, std::span<const EndpointId> kept) {
  if (std::ssize(spec.counts) <= spec.ranks()) return select_values(spec.counts, kept);
  std::vector<Count> counts;
  for (const EndpointId sender : kept)
    counts.append_range(select_values(spec.counts, kept, Count{sender} * spec.ranks()));
  return counts;
}

/// Runs one rank without peers, until it enters an algorithm that does the work.
class DispatchProbe final : public Endpoint {
 public:
  struct Stop {
    std::optional<Selection> selection;
  };

  explicit DispatchProbe(const CollectiveSpec& spec) : spec_{spec} {}

  Transfer& post(const TransferDescriptor& descriptor) override {
    // A chain's ranks may agree before they choose; payload means that a component serves the call.
    constexpr Count max_control_messages = 1000;
    if (!descriptor.is_control || ++message_count_ > max_control_messages) throw Stop{};
    Transfer& transfer = pool_.open(descriptor);
    complete(transfer);
    return transfer;
  }
  void on_decision(const Decision& decision) override {
    if (decision.kind != Decision::Kind::entered) return;
    if (decision.collective != spec_.collective || decision.membership.ranks() != spec_.ranks())
      throw Stop{};
    if (!is_dispatcher(decision.selection)) throw Stop{decision.selection};
  }
  static bool is_dispatcher(const Selection& selection) {
    return selection.name() == automatic_name || !selection.algorithm->is_listed;
  }

  void release(Transfer& transfer) override { pool_.close(transfer); }
  void reduce(const Slice& /*left*/, const Slice& /*right*/, const Slice& /*result*/,
              Location /*where*/) override {}
  void copy(const Slice& /*from*/, const Slice& /*to*/, Location /*where*/) override {}
  BufferId allocate(Bytes /*size*/) override { return BufferId::first_scratch; }
  void spend(Seconds /*time*/) override {}
  void charge_packing(Bytes /*size*/) override {}
  void launch(const AggregationTask& /*aggregation_task*/) override {}
  ComponentInitState& init_state() override { return init_state_; }

 private:
  const CollectiveSpec& spec_;
  TransferPool<Transfer> pool_;
  ComponentInitState init_state_;
  Count message_count_ = 0;
};

std::optional<Selection> find_dispatched_selection(const Case& test) {
  const CollectiveSpec& spec = test.spec;
  RankCalls calls{spec, test.mode};
  DispatchProbe probe{spec};
  try {
    const Comm comm{probe, spec.membership_of(spec.root)};
    probe.start(calls.context(),
                [&] { return serve(spec.selection, comm, calls.plan_of(spec.root)); });
    probe.advance();
  } catch (const DispatchProbe::Stop& stop) {
    return stop.selection;
  } catch (const std::exception&) {
    return std::nullopt;  // The check reports it.
  }
  return std::nullopt;
}

}  // namespace

std::optional<Case> halve_case(const Case& test) {
  const CollectiveSpec& spec = test.spec;
  Case smaller = test;
  std::vector<EndpointId> kept;
  select_ranks(spec, {spec.first_group, 0}, kept);
  smaller.spec.first_group = static_cast<int>(kept.size());
  if (spec.second_group > 0) select_ranks(spec, {spec.second_group, spec.first_group}, kept);
  if (std::ssize(kept) == spec.ranks()) return std::nullopt;

  smaller.spec.second_group = static_cast<int>(kept.size()) - smaller.spec.first_group;
  smaller.spec.root = static_cast<EndpointId>(
      std::min(std::ranges::lower_bound(kept, spec.root) - kept.begin(), std::ssize(kept) - 1));
  smaller.spec.nodes = select_values(spec.nodes, kept);
  if (!is_neighbor_alltoall(spec.collective)) smaller.spec.counts = select_counts(spec, kept);
  restrict_topology(smaller.spec, kept);
  if (spec.switch_tree)
    smaller.spec.switch_tree->leaf_of = select_values(spec.switch_tree->leaf_of, kept);
  try {
    smaller.spec.validate();
  } catch (const InputError&) {
    return std::nullopt;
  }
  return smaller;
}

Case pin_algorithm(Case test) {
  CollectiveSpec& spec = test.spec;
  const bool has_faults = spec.chain && !spec.chain->text().faults.empty();
  if (has_faults || !DispatchProbe::is_dispatcher(spec.selection)) return test;
  if (const std::optional<Selection> selection = find_dispatched_selection(test)) {
    spec.selection = *selection;
    spec.chain = nullptr;
    spec.switch_tree.reset();
  }
  return test;
}

}  // namespace collsim::verify
