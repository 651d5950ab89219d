#include "collsim/algorithms/nccl/aggregators.hpp"
#include "collsim/algorithms/nccl/declines.hpp"
#include "collsim/algorithms/nccl/kernel.hpp"

// NVLS: the NVSwitch reduces and multicasts within a node, where each GPU owns a part of every
// segment. Among nodes, the owners of a part reduce it on their rail: in the network's switches, or
// along a double binary tree.
// Cost of an allreduce: the larger of n * (1 + 1 / m) / NVLink bandwidth, for m ranks in a node,
// and n / (m * network bandwidth), or twice that along the trees.
namespace collsim::algorithms::nccl {
namespace {

constexpr std::string_view nvls_name = "nccl_nvls";
constexpr std::string_view nvls_tree_name = "nccl_nvls_tree";
/// The segments that a GPU sends before the NVSwitch can have returned the first.
constexpr int nvswitch_lag = Pipeline::default_send_window + 1;

SegmentedSlice select_own_part(const Comm& comm, const SegmentedSlice& data) {
  return data.select_part(comm.node().rank(), comm.node().size());
}

/// Returns this GPU's part of the node's sum.
SegmentedSlice add_nvswitch_reduction(Pipeline& pipeline, const Comm& comm,
                                      const SegmentedSlice& input, int lag) {
  const SegmentedSlice sum = select_own_part(comm, pipeline.allocate(input));
  pipeline.add_send(input, get_nvswitch(comm).up);
  pipeline.add_lag(lag);
  pipeline.add_receive(sum, get_nvswitch(comm).up);
  return sum;
}

void add_nvswitch_multicast(Pipeline& pipeline, const Comm& comm, const SegmentedSlice& own_part,
                            const SegmentedSlice& output) {
  pipeline.add_send(own_part, get_nvswitch(comm).down);
  pipeline.add_lag(output.get_count());
  pipeline.add_receive(output, get_nvswitch(comm).down);
}

/// Adds an allreduce of `sum` along one binary tree of this GPU's rail, and returns the result.
SegmentedSlice add_tree_allreduce(Pipeline& pipeline, const Comm& comm, const SegmentedSlice& sum,
                                  int tree_index, int window) {
  const Comm rail = comm.across_nodes();
  const auto get_links = [&](int node) {
    return make_binary_tree_links(node, rail.size(), tree_index);
  };
  int depth = 0;
  for (int node = get_links(rail.rank()).parent; node != nobody; node = get_links(node).parent)
    ++depth;
  const TreeLinks links =
      map_links(get_links(rail.rank()), [&](int node) { return rail.membership().local[node]; });
  pipeline.add_send(pipeline.add_reduction(sum, links.children, sum), links.parent, window);
  pipeline.add_lag(depth * (2 * window + 1));
  const SegmentedSlice result = depth == 0 ? sum : pipeline.allocate(sum);
  pipeline.add_bcast(result, links, window);
  return result;
}

enum class RailStage : std::uint8_t { none, switches, trees };

Task allreduce_on_branch(Comm comm, SegmentedSlice input, Slice output, RailStage stage,
                         int branch_index, Bytes segment) {
  Pipeline pipeline{make_aggregator_comm(comm), input.get_count()};
  SegmentedSlice sum = add_nvswitch_reduction(pipeline, comm, input, nvswitch_lag);
  if (stage == RailStage::switches) {
    const SegmentedSlice operand = std::exchange(sum, pipeline.allocate(sum));
    add_rail_allreduce(pipeline, comm, branch_index, operand, sum);
  } else if (stage == RailStage::trees) {
    // A segment that has grown to twice its size hides a hop's latency alone. A second one in
    // flight would double the time that the tree takes to fill.
    const bool is_long = input.get_whole().bytes() >= segment * (2 * Count{input.get_count()});
    sum = add_tree_allreduce(pipeline, comm, sum, branch_index,
                             is_long ? 1 : Pipeline::default_send_window);
  }
  add_nvswitch_multicast(pipeline, comm, sum, input.apply_to(output));
  co_await pipeline.run();
}

Task allreduce_through_nvswitch(Comm comm, Allreduce call, RailStage stage, Bytes segment) {
  const int branch_count = stage == RailStage::trees ? 2 : 1;
  const Blocks inputs{separate_input(comm, call.input, call.output), branch_count};
  std::vector<SegmentedSlice> branches(branch_count);
  for (int index = 0; index < branch_count; ++index) branches[index] = {inputs[index], segment};
  launch_nvswitch_reduction(comm, branches);
  launch_nvswitch_multicast(comm, branches);
  co_await run_branches(comm, branch_count, [&](int index) {
    return allreduce_on_branch(comm, branches[index], inputs.over(call.output)[index], stage, index,
                               segment);
  });
}

Task run_nvls_allreduce(Comm comm, Invocation call, Bytes segment) {
  const bool spans_nodes = comm.nodes().node_count() > 1;
  std::string_view reason = spans_nodes ? find_network_refusal(comm) : "";
  if (reason.empty()) reason = try_launching_nvls(comm, call.collective);
  if (!reason.empty()) return fall_back_to_ring(comm, call, nvls_name, reason);
  return allreduce_through_nvswitch(comm, std::get<Allreduce>(call.arguments),
                                    spans_nodes ? RailStage::switches : RailStage::none, segment);
}

Task run_nvls_tree_allreduce(Comm comm, Invocation call, Bytes segment) {
  const std::string_view reason = try_launching_nvls(comm, call.collective);
  if (!reason.empty()) return fall_back_to_ring(comm, call, nvls_tree_name, reason);
  return allreduce_through_nvswitch(comm, std::get<Allreduce>(call.arguments), RailStage::trees,
                                    segment);
}

Task reduce_scatter_through_nvswitch(Comm comm, ReduceScatter call) {
  const SegmentedSlice input{call.input};
  launch_nvswitch_reduction(comm, {input});
  Pipeline pipeline{make_aggregator_comm(comm), input.get_count()};
  const SegmentedSlice sum = add_nvswitch_reduction(pipeline, comm, input, input.get_count());
  co_await pipeline.run();
  comm.copy(sum[comm.rank()], call.output);
}

Task allgather_through_nvswitch(Comm comm, Allgather call) {
  const SegmentedSlice output{call.output};
  launch_nvswitch_multicast(comm, {output});
  Pipeline pipeline{make_aggregator_comm(comm), output.get_count()};
  const SegmentedSlice own_part = select_own_part(comm, pipeline.allocate(output));
  comm.copy(call.input, own_part[comm.rank()]);
  add_nvswitch_multicast(pipeline, comm, own_part, output);
  co_await pipeline.run();
}

template <class Call, Task (*run_branch)(Comm, Call)>
Task run_nvls_on_one_node(Comm comm, Invocation call) {
  const std::string_view reason = comm.nodes().node_count() > 1
                                      ? "it serves this collective only within one node"
                                      : try_launching_nvls(comm, call.collective);
  if (!reason.empty()) return fall_back_to_ring(comm, call, nvls_name, reason);
  return run_branches(
      comm, 1, [=](int /*index*/) { return run_branch(comm, std::get<Call>(call.arguments)); });
}

[[maybe_unused]] const std::array nvls_registrations{
    register_kernel(
        nvls_name, run_nvls_allreduce,
        {.serves = {{Collective::allreduce}},
         .summary = "The NVSwitch reduces and multicasts in each node, and SHARP among the nodes.",
         .parameters = {Parameter::segment(mebibytes(1))},
         .needs = {commutative_op},
         .same_bits = true,
         .uses_nvswitch = true,
         .uses_rail_switches = true}),
    register_kernel(
        nvls_tree_name, run_nvls_tree_allreduce,
        {.serves = {{Collective::allreduce}},
         .summary = "NVLS in each node, and a double binary tree among the nodes on each rail.",
         .parameters = {Parameter::segment(mebibytes(1))},
         .needs = {commutative_op},
         .same_bits = true,
         .uses_nvswitch = true}),
    register_kernel(nvls_name, run_nvls_on_one_node<ReduceScatter, reduce_scatter_through_nvswitch>,
                    {.serves = {{Collective::reduce_scatter_block}, {Collective::reduce_scatter}},
                     .summary = "The NVSwitch reduces each rank's block.",
                     .needs = {commutative_op},
                     .uses_nvswitch = true}),
    register_kernel(nvls_name, run_nvls_on_one_node<Allgather, allgather_through_nvswitch>,
                    {.serves = {{Collective::allgather}},
                     .summary = "The NVSwitch multicasts each rank's block.",
                     .uses_nvswitch = true})};

}  // namespace
}  // namespace collsim::algorithms::nccl
