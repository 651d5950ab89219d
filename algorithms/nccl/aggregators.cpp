#include "collsim/algorithms/nccl/aggregators.hpp"

#include <span>

namespace collsim::algorithms::nccl {
namespace {

using SwitchPorts = AggregatorTree::Ports;

const AggregationEndpoints& get_aggregators(const Comm& comm) {
  return *comm.endpoint().context().aggregators;
}

/// Receives `layout` from each of `peers`, and returns their sum.
SegmentedSlice add_switch_reduction(Pipeline& pipeline, const SegmentedSlice& layout,
                                    std::span<const Rank> peers) {
  const SegmentedSlice sum = pipeline.allocate(layout);
  pipeline.add_receive(sum, peers.front());
  return pipeline.add_reduction(sum, peers.subspan(1), sum);
}

Task reduce_in_nvswitch(Comm all, std::vector<Rank> gpus, SegmentedSlice layout) {
  Pipeline pipeline{all, layout.get_count()};
  const SegmentedSlice sum = add_switch_reduction(pipeline, layout, gpus);
  const int gpu_count = static_cast<int>(gpus.size());
  for (int index = 0; index < gpu_count; ++index)
    pipeline.add_send(sum.select_part(index, gpu_count), gpus[index]);
  co_await pipeline.run();
}

Task multicast_in_nvswitch(Comm all, std::vector<Rank> gpus, SegmentedSlice layout) {
  Pipeline pipeline{all, layout.get_count()};
  const SegmentedSlice data = pipeline.allocate(layout);
  const int gpu_count = static_cast<int>(gpus.size());
  for (int index = 0; index < gpu_count; ++index)
    pipeline.add_receive(data.select_part(index, gpu_count), gpus[index]);
  for (const Rank gpu : gpus) pipeline.add_send(data, gpu);
  co_await pipeline.run();
}

void launch_nvswitch_aggregator(const Comm& comm, EndpointId aggregator,
                                const std::vector<SegmentedSlice>& branches,
                                Task (*run_branch)(Comm, std::vector<Rank>, SegmentedSlice)) {
  const Comm node = comm.node();
  if (node.rank() != 0) return;
  std::vector<Rank> gpus(node.size());
  for (Rank index = 0; index < node.size(); ++index) gpus[index] = node.membership().local[index];
  comm.endpoint().launch({aggregator, [=](Comm all) {
                            return run_branches(
                                all, static_cast<int>(branches.size()),
                                [=](int index) { return run_branch(all, gpus, branches[index]); });
                          }});
}

/// One direction of a network switch. At the root, one aggregator serves both.
Task run_rail_switch(Comm all, const AggregatorTree* tree, int switch_index,
                     SegmentedSlice layout) {
  const AggregatorTree::Switch& self = tree->switches()[switch_index];
  const SwitchPorts parent = self.attachment.parent == AggregatorTree::none
                                 ? SwitchPorts{nobody, nobody}
                                 : tree->switches()[self.attachment.parent].ports;
  Pipeline pipeline{all, layout.get_count()};
  SegmentedSlice data;
  if (all.rank() == self.ports.up) {
    std::vector<Rank> children(self.children.size());
    std::ranges::transform(self.children, children.begin(), &SwitchPorts::up);
    data = add_switch_reduction(pipeline, layout, children);
    pipeline.add_send(data, parent.up);
  } else {
    data = pipeline.allocate(layout);
    pipeline.add_receive(data, parent.down);
  }
  if (all.rank() == self.ports.down) {
    for (const SwitchPorts child : self.children) pipeline.add_send(data, child.down);
  }
  co_await pipeline.run();
}

/// Launches the switches of which `rail_rank` is the owner.
void launch_rail_switches(Endpoint& endpoint, const AggregatorTree& tree, Rank rail_rank,
                          int branch_index, const SegmentedSlice& layout) {
  for (int index = tree.attachment_of(rail_rank).parent;
       index != AggregatorTree::none && tree.switches()[index].owner_rank == rail_rank;
       index = tree.switches()[index].attachment.parent) {
    const auto make_task = [=, tree_pointer = &tree](Comm all) {
      return run_branches(all, branch_index + 1, [=](int branch) {
        return branch == branch_index ? run_rail_switch(all, tree_pointer, index, layout) : Task{};
      });
    };
    const SwitchPorts ports = tree.switches()[index].ports;
    endpoint.launch({ports.up, make_task});
    if (ports.down != ports.up) endpoint.launch({ports.down, make_task});
  }
}

const AggregatorTree& get_rail_tree(const Comm& comm) {
  return *get_aggregators(comm).tree_of(comm.across_nodes().membership().local);
}

SwitchPorts get_leaf_switch(const Comm& comm) {
  const AggregatorTree& tree = get_rail_tree(comm);
  return tree.switches()[tree.attachment_of(comm.across_nodes().rank()).parent].ports;
}

}  // namespace

Comm make_aggregator_comm(const Comm& comm) {
  return get_aggregators(comm).comm_of(comm.endpoint(), comm.rank());
}

Slice separate_input(const Comm& comm, Slice input, Slice output) {
  if (!input.overlaps(output)) return input;
  const Slice copy = comm.scratch(input);
  comm.copy(input, copy);
  return copy;
}

SwitchPorts get_nvswitch(const Comm& comm) {
  return get_aggregators(comm).find_nvswitch(comm.nodes().node_of(comm.rank())).value();
}

void launch_nvswitch_reduction(const Comm& comm, const std::vector<SegmentedSlice>& branches) {
  launch_nvswitch_aggregator(comm, get_nvswitch(comm).up, branches, reduce_in_nvswitch);
}

void launch_nvswitch_multicast(const Comm& comm, const std::vector<SegmentedSlice>& branches) {
  launch_nvswitch_aggregator(comm, get_nvswitch(comm).down, branches, multicast_in_nvswitch);
}

int get_rail_lag(const Comm& comm) {
  const int hop_count = 2 * (get_aggregators(comm)[get_leaf_switch(comm).up].depth + 1);
  return hop_count * Pipeline::default_send_window;
}

void add_rail_allreduce(Pipeline& pipeline, const Comm& comm, int branch_index,
                        const SegmentedSlice& operand, const SegmentedSlice& result) {
  launch_rail_switches(comm.endpoint(), get_rail_tree(comm), comm.across_nodes().rank(),
                       branch_index, operand);
  const SwitchPorts leaf = get_leaf_switch(comm);
  pipeline.add_send(operand, leaf.up);
  pipeline.add_lag(get_rail_lag(comm));
  pipeline.add_receive(result, leaf.down);
}

}  // namespace collsim::algorithms::nccl
