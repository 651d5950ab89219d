#include "collsim/algorithms/nccl/kernel.hpp"
#include "collsim/algorithms/nccl/pipeline.hpp"

// NCCL's rooted collectives: on each channel, a pipeline along the ring from or to the root.
// Cost: with s segments, (p + s - 2) * n / (s * channels * bandwidth) and p - 1 hop latencies.
namespace collsim::algorithms::nccl {
namespace {

Task bcast_along_chain(Comm comm, Channel channel, Bcast call, Bytes segment) {
  const SegmentedSlice data{channel.get_share(call.data), segment};
  Pipeline pipeline{comm, data.get_count()};
  pipeline.add_bcast(data, channel.make_chain_links(comm.rank(), call.root));
  co_await pipeline.run();
}

Task reduce_along_chain(Comm comm, Channel channel, Reduce call, Bytes segment) {
  const TreeLinks links = channel.make_chain_links(comm.rank(), call.root);
  const SegmentedSlice input{channel.get_share(call.input), segment};
  Pipeline pipeline{comm, input.get_count()};
  const SegmentedSlice sum = links.parent == nobody ? input.apply_to(channel.get_share(call.output))
                                                    : pipeline.allocate(input);
  if (comm.size() == 1) comm.copy(input.get_whole(), sum.get_whole());
  pipeline.add_send(pipeline.add_reduction(input, links.children, sum), links.parent);
  co_await pipeline.run();
}

template <class Call, Task (*run_channel)(Comm, Channel, Call, Bytes)>
Task run_chains(GpuProtocol protocol, Comm comm, Call call, int requested_channel_count,
                Bytes segment, int thread_block_count) {
  const int channel_count = limit_channel_count(comm, requested_channel_count);
  launch_kernel(comm, protocol, thread_block_count / channel_count, 1);
  return run_on_channels(comm, channel_count, [=](Channel channel) {
    return run_channel(comm, channel, call, segment);
  });
}

const ProtocolRegistrations<run_chains<Bcast, bcast_along_chain>> chain_bcast_registrations{
    ring_names,
    {.serves = {{Collective::bcast}},
     .summary = "NCCL's pipeline from the root along the ring of each channel.",
     .parameters = {Channel::count_parameter, Parameter::segment(kibibytes(512)),
                    thread_blocks_parameter}}};

const ProtocolRegistrations<run_chains<Reduce, reduce_along_chain>> chain_reduce_registrations{
    ring_names,
    {.serves = {{Collective::reduce}},
     .summary = "NCCL's pipeline to the root along the ring of each channel.",
     .parameters = {Channel::count_parameter, Parameter::segment(kibibytes(512)),
                    thread_blocks_parameter},
     .needs = {commutative_op}}};

}  // namespace
}  // namespace collsim::algorithms::nccl
