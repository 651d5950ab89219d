#include "collsim/algorithms/nccl/kernel.hpp"
#include "collsim/algorithms/nccl/pipeline.hpp"

// NCCL's tree: a chain in each node, and a double binary tree among the nodes on each channel. Each
// tree reduces half of the channel's share, and then broadcasts it.
// Cost: 2 * n / (channels * bandwidth), and twice the depth in hop latencies and segments.
namespace collsim::algorithms::nccl {
namespace {

Task allreduce_along_tree(Comm comm, TreeLinks links, Allreduce call, Bytes segment) {
  if (comm.size() == 1) co_return comm.copy(call.input, call.output);
  const SegmentedSlice input{call.input, segment};
  const SegmentedSlice output = input.apply_to(call.output);
  Pipeline reduction{comm, input.get_count()};
  reduction.add_send(reduction.add_reduction(input, links.children, output), links.parent);
  co_await reduction.run();
  Pipeline bcast{comm, input.get_count()};
  bcast.add_bcast(output, links);
  co_await bcast.run();
}

Task run_tree_allreduce(GpuProtocol protocol, Comm comm, Allreduce call,
                        int requested_channel_count, Bytes segment, int thread_block_count) {
  const int channel_count = limit_channel_count(comm, requested_channel_count);
  const int tree_count = thread_block_count > channel_count ? 2 : 1;
  launch_kernel(comm, protocol, thread_block_count / (channel_count * tree_count), 1);
  return run_on_channels(comm, channel_count, [=](Channel channel) {
    return run_branches(comm, tree_count, [=](int tree_index) {
      const Allreduce part{Blocks{channel.get_share(call.input), tree_count}[tree_index],
                           Blocks{channel.get_share(call.output), tree_count}[tree_index]};
      return allreduce_along_tree(comm, channel.make_tree_links(comm.rank(), tree_index), part,
                                  segment);
    });
  });
}

const ProtocolRegistrations<run_tree_allreduce> tree_registrations{
    {"nccl_tree_ll", "nccl_tree_ll128", "nccl_tree_simple"},
    {.serves = {{Collective::allreduce}},
     .summary = "NCCL's tree: a chain in each node, and a double binary tree among the nodes.",
     .parameters = {Channel::count_parameter, Parameter::segment(kibibytes(512)),
                    thread_blocks_parameter},
     .needs = {commutative_op},
     .same_bits = true}};

}  // namespace
}  // namespace collsim::algorithms::nccl
