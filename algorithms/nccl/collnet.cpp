#include "collsim/algorithms/nccl/aggregators.hpp"
#include "collsim/algorithms/nccl/declines.hpp"
#include "collsim/algorithms/nccl/kernel.hpp"

// CollNet: the GPUs of a node reduce to one head for each rail, SHARP reduces among the heads of a
// rail, and the result returns the same way. Within a node the data takes a chain, or goes
// directly. Cost: the larger of 2 * n * (m - 1) / (m * NVLink bandwidth), for m ranks in a node,
// and n / (rails * network bandwidth).
namespace collsim::algorithms::nccl {
namespace {

constexpr std::string_view collnet_direct_name = "nccl_collnet_direct";
constexpr std::string_view collnet_chain_name = "nccl_collnet_chain";

Task allreduce_through_heads(Comm comm, Allreduce call, Bytes segment) {
  const Comm node = comm.node();
  const SegmentedSlice input{separate_input(comm, call.input, call.output), segment};
  const SegmentedSlice output = input.apply_to(call.output);
  const auto select_part = [&](const SegmentedSlice& data, Rank head) {
    return data.select_part(comm.nodes().position_of(head), node.size());
  };
  std::vector<Rank> peers(node.size() - 1);
  for (int distance = 1; distance < node.size(); ++distance)
    peers[distance - 1] = node.membership().local[(node.rank() + distance) % node.size()];

  Pipeline pipeline{make_aggregator_comm(comm), input.get_count()};
  for (const Rank peer : peers) pipeline.add_send(select_part(input, peer), peer);
  pipeline.add_lag(Pipeline::default_send_window);
  const SegmentedSlice operand = select_part(input, comm.rank());
  const SegmentedSlice result = select_part(output, comm.rank());
  const SegmentedSlice sum = pipeline.add_reduction(operand, peers, pipeline.allocate(operand));
  add_rail_allreduce(pipeline, comm, 0, sum, result);
  for (const Rank peer : peers) pipeline.add_send(result, peer);
  const int result_lag = pipeline.get_lag();
  pipeline.add_lag(input.get_count());
  for (const Rank peer : peers) pipeline.add_receive(select_part(output, peer), peer, result_lag);
  co_await pipeline.run();
}

Task allreduce_through_chain(Comm comm, Channel channel, Allreduce call, Bytes segment) {
  const Slice share = channel.get_share(call.output);
  const SegmentedSlice input{separate_input(comm, channel.get_share(call.input), share), segment};
  const SegmentedSlice output = input.apply_to(share);
  const TreeLinks links = channel.make_node_chain_links(comm.rank());
  Pipeline pipeline{make_aggregator_comm(comm), input.get_count()};
  const SegmentedSlice sum =
      pipeline.add_reduction(input, links.children, pipeline.allocate(input));
  if (links.parent == nobody) {
    add_rail_allreduce(pipeline, comm, channel.get_index(), sum, output);
  } else {
    const Comm node = comm.node();
    const int depth = (node.rank() + node.size() - channel.get_index()) % node.size();
    pipeline.add_send(sum, links.parent);
    pipeline.add_lag(get_rail_lag(comm) + 2 * depth * Pipeline::default_send_window);
  }
  pipeline.add_bcast(output, links);
  co_await pipeline.run();
}

Task run_collnet_direct(Comm comm, Invocation call, Bytes segment) {
  constexpr int max_gpu_count = 8;
  std::string_view reason = find_network_refusal(comm);
  if (reason.empty() && comm.nodes().size_of(0) > max_gpu_count)
    reason = "it serves at most 8 GPUs in a node";
  if (!reason.empty()) return fall_back_to_ring(comm, call, collnet_direct_name, reason);
  comm.endpoint().launch_kernel({GpuProtocol::simple});
  return run_branches(comm, 1, [=](int /*index*/) {
    return allreduce_through_heads(comm, std::get<Allreduce>(call.arguments), segment);
  });
}

Task run_collnet_chain(Comm comm, Invocation call, int requested_channel_count, Bytes segment,
                       int thread_block_count) {
  const std::string_view reason = find_network_refusal(comm);
  if (!reason.empty()) return fall_back_to_ring(comm, call, collnet_chain_name, reason);
  const int channel_count = limit_channel_count(comm, requested_channel_count);
  launch_kernel(comm, GpuProtocol::simple, thread_block_count / channel_count, 1);
  return run_on_channels(comm, channel_count, [=](Channel channel) {
    return allreduce_through_chain(comm, channel, std::get<Allreduce>(call.arguments), segment);
  });
}

[[maybe_unused]] const std::array collnet_registrations{
    register_kernel(
        collnet_direct_name, run_collnet_direct,
        {.serves = {{Collective::allreduce}},
         .summary = "Each GPU reduces a part for its node, and SHARP reduces that on its rail.",
         .parameters = {Parameter::segment(mebibytes(1))},
         .needs = {commutative_op},
         .same_bits = true,
         .uses_rail_switches = true}),
    register_kernel(
        collnet_chain_name, run_collnet_chain,
        {.serves = {{Collective::allreduce}},
         .summary = "On each channel, a chain in each node and SHARP among the chains' heads.",
         .parameters = {Channel::count_parameter, Parameter::segment(kibibytes(128)),
                        thread_blocks_parameter},
         .needs = {commutative_op},
         .same_bits = true,
         .uses_rail_switches = true})};

}  // namespace
}  // namespace collsim::algorithms::nccl
