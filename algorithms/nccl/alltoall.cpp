#include "collsim/algorithms/nccl/kernel.hpp"
#include "collsim/algorithms/patterns/direct.hpp"
#include "collsim/algorithms/patterns/levels.hpp"
#include "collsim/algorithms/patterns/ring.hpp"
#include "collsim/algorithms/patterns/scratch.hpp"

// NCCL's all-to-all is a group of sends and receives, many of which run at once.
// Cost: (p - 1) * block / bandwidth, and a latency for each batch of peers.
namespace collsim::algorithms::nccl {
namespace {

constexpr int peers_in_flight = 32;
constexpr int nodes_in_flight = 4;

constexpr Parameter peer_thread_blocks_parameter{
    .name = "thread_blocks_per_peer", .default_value = 4, .minimum = 1, .maximum = 64};

Task run_p2p(GpuProtocol protocol, Comm comm, Alltoall call, int thread_block_count) {
  launch_kernel(comm, protocol, thread_block_count, std::min(comm.size() - 1, peers_in_flight));
  return windowed_exchange(comm, call, peers_in_flight);
}

// With PXN a block first goes to the local rank on its destination's rail, which merges the blocks
// of its node into one message.
Task exchange_over_rails(Comm comm, Alltoall call) {
  const Comm node = comm.node();
  const Comm rail = comm.across_nodes();
  const Ring nodes{rail};
  const auto get_node_blocks = [&](const Blocks& blocks, int index) {
    return Blocks{blocks.range(index * node.size(), (index + 1) * node.size()), node.size()};
  };
  const Blocks local_output = get_node_blocks(call.output, rail.rank());
  const Blocks staging =
      scratch_blocks(comm, local_output.whole(), std::min(rail.size() - 1, nodes_in_flight));
  Requests requests = comm.requests();
  for (const int distance : repeated_steps(1, rail.size())) {
    co_await requests.wait_until(Count{2} * (nodes_in_flight - 1));
    const Slice merged = staging[distance % staging.count()];
    const Rank source = nodes.behind(distance);
    requests.add(rail.start_receive(get_node_blocks(call.output, source).whole(), source));
    co_await windowed_exchange(
        node, Alltoall{get_node_blocks(call.input, nodes.ahead(distance)), {merged, node.size()}},
        peers_in_flight);
    requests.add(rail.start_send(merged, nodes.ahead(distance)));
  }
  co_await windowed_exchange(node, Alltoall{get_node_blocks(call.input, rail.rank()), local_output},
                             peers_in_flight);
  co_await requests.wait_all();
}

// On a branch the simulator skips no steps of the node's loops, which overlap the rail's transfers.
Task run_pxn(GpuProtocol protocol, Comm comm, Alltoall call, int thread_block_count) {
  launch_kernel(comm, protocol, thread_block_count,
                std::min(comm.node().size() - 1, peers_in_flight));
  return run_branches(comm, 1, [=](int /*index*/) { return exchange_over_rails(comm, call); });
}

const ProtocolRegistrations<run_p2p> p2p_registrations{
    {"nccl_p2p_ll", "nccl_p2p_ll128", "nccl_p2p_simple"},
    {.serves = {{Collective::alltoall}, {Collective::alltoallv}},
     .summary = "NCCL's grouped sends and receives, to 32 peers at a time.",
     .parameters = {peer_thread_blocks_parameter}}};

const ProtocolRegistrations<run_pxn> pxn_registrations{
    {"nccl_pxn_ll", "nccl_pxn_ll128", "nccl_pxn_simple"},
    {.serves = {{Collective::alltoall}},
     .summary = "NCCL's grouped sends and receives with PXN, which keeps each on one rail.",
     .parameters = {peer_thread_blocks_parameter},
     .needs = {equal_nodes, consecutive_nodes}}};

}  // namespace
}  // namespace collsim::algorithms::nccl
