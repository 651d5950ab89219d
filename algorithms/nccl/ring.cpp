#include <optional>

#include "collsim/algorithms/nccl/channel.hpp"
#include "collsim/algorithms/nccl/kernel.hpp"
#include "collsim/algorithms/patterns/partition.hpp"
#include "collsim/algorithms/patterns/scratch.hpp"
#include "collsim/core/repeated_steps.hpp"

// NCCL's ring, on several channels. A rank may run some steps ahead of its neighbours, so a block
// pays the network's latency only where it leaves a node.
// Cost of a lap: p - 1 hop latencies, and (p - 1) / p * n / (channels * bandwidth).
namespace collsim::algorithms::nccl {
namespace {

constexpr int ring_window = 4;

/// Finds the channel's share of the blocks of ranks at increasing distances behind one rank.
class BlockCursor {
 public:
  BlockCursor(Channel channel, const Blocks& blocks, Rank rank)
      : channel_{channel}, blocks_{blocks}, owner_{rank} {}

  Slice seek(int distance) {
    owner_ = channel_.get_rank_behind(owner_, distance - std::exchange(distance_, distance));
    return channel_.get_share(blocks_[owner_]);
  }

 private:
  Channel channel_;
  Blocks blocks_;
  Rank owner_;
  int distance_ = 0;
};

/// Passes every block once around the ring. With a `result`, each rank adds its own block on the
/// way, and the lap ends at the block's owner. Without, it starts there and overwrites `blocks`.
Task run_lap(Comm comm, Channel channel, Blocks blocks, std::optional<Slice> result) {
  const int step_count = comm.size() - 1;
  const int first_distance = result ? 1 : 0;
  const Rank next = channel.get_next(comm.rank());
  const Rank previous = channel.get_rank_behind(comm.rank(), 1);
  // Half of the slots receive while the others are being sent.
  const Blocks slots = scratch_blocks(comm, result ? channel.get_share(longest(blocks)) : Slice{},
                                      result ? std::min(step_count, 2 * ring_window) : 0);
  const auto get_buffer = [&](int index, Slice block) {
    return result && index >= 0 ? slots[index % slots.count()].first(block.length) : block;
  };
  BlockCursor cursor{channel, blocks, comm.rank()};
  BlockCursor posted_cursor = cursor;
  StepRange unposted_steps = repeated_steps(0, step_count);
  Requests sends = comm.requests();
  Requests receives = comm.requests();
  int posted_count = 0;
  for (int index = 0; const int step : repeated_steps(0, step_count)) {
    co_await sends.wait_until(ring_window - 1);
    for (; unposted_steps != StepRange<int>::end() && posted_count < index + ring_window;
         ++unposted_steps) {
      const Slice block = posted_cursor.seek(first_distance + *unposted_steps + 1);
      receives.add(comm.start_receive(get_buffer(posted_count++, block), previous));
    }
    sends.add(comm.start_send(get_buffer(index - 1, cursor.seek(first_distance + step)), next));
    co_await receives.wait_oldest();
    if (result) {
      const Slice operand = cursor.seek(first_distance + step + 1);
      const Slice sum = get_buffer(index, operand);
      comm.reduce(sum, operand, step + 1 == step_count ? *result : sum);
    }
    ++index;
  }
  co_await sends.wait_all();
  if (result && step_count == 0) comm.copy(channel.get_share(blocks[0]), *result);
}

/// A kernel copies each block out of its receive buffer while it forwards it, but for the last.
void charge_last_block(const Comm& comm, Slice block) {
  comm.endpoint().charge_packing(block.bytes());
}

Task allreduce_around_ring(Comm comm, Channel channel, Allreduce call) {
  const Blocks sums{call.output, comm.size()};
  const Slice own_sum = channel.get_share(sums[comm.rank()]);
  co_await run_lap(comm, channel, sums.over(call.input), own_sum);
  co_await run_lap(comm, channel, sums, std::nullopt);
  charge_last_block(comm, own_sum);
}

Task reduce_scatter_around_ring(Comm comm, Channel channel, ReduceScatter call) {
  co_await run_lap(comm, channel, call.input, channel.get_share(call.output));
  charge_last_block(comm, channel.get_share(call.output));
}

Task allgather_around_ring(Comm comm, Channel channel, Allgather call) {
  comm.copy(channel.get_share(call.input), channel.get_share(call.output[comm.rank()]));
  co_await run_lap(comm, channel, call.output, std::nullopt);
  charge_last_block(comm, channel.get_share(call.input));
}

template <class Call, Task (*run_channel)(Comm, Channel, Call)>
Task run_rings(GpuProtocol protocol, Comm comm, Call call, int requested_channel_count,
               int thread_block_count) {
  const int channel_count = limit_channel_count(comm, requested_channel_count);
  launch_kernel(comm, protocol, thread_block_count / channel_count, channel_count);
  return run_on_channels(comm, channel_count,
                         [=](Channel channel) { return run_channel(comm, channel, call); });
}

const ProtocolRegistrations<run_rings<Allreduce, allreduce_around_ring>>
    ring_allreduce_registrations{
        ring_names,
        {.serves = {{Collective::allreduce}},
         .summary = "NCCL's ring: a reduce-scatter and an allgather on each channel.",
         .parameters = {Channel::count_parameter, thread_blocks_parameter},
         .needs = {commutative_op},
         .same_bits = true}};

const ProtocolRegistrations<run_rings<ReduceScatter, reduce_scatter_around_ring>>
    ring_reduce_scatter_registrations{
        ring_names,
        {.serves = {{Collective::reduce_scatter_block}, {Collective::reduce_scatter}},
         .summary = "NCCL's ring, with a share of every block on each channel.",
         .parameters = {Channel::count_parameter, thread_blocks_parameter},
         .needs = {commutative_op}}};

const ProtocolRegistrations<run_rings<Allgather, allgather_around_ring>>
    ring_allgather_registrations{
        ring_names,
        {.serves = {{Collective::allgather}},
         .summary = "NCCL's ring, with a share of every block on each channel.",
         .parameters = {Channel::count_parameter, thread_blocks_parameter}}};

}  // namespace
}  // namespace collsim::algorithms::nccl
