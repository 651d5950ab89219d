#include "collsim/algorithms/patterns/direct.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::alltoall_paced {
namespace {

// Pairwise exchanges that keep a fast rank from running ahead into a busy one (Faraj and Yuan,
// 2005).

// A rank sends only once its destination has said that it is ready.
// Cost: (p - 1) * (2 * latency + block / bandwidth).
template <class Pairing>
Task with_handshakes(Comm comm, Alltoall call) {
  const Pairing pairing{comm};
  copy_own_block(comm, call);
  for (const int step : repeated_steps(1, pairing.end())) {
    const Peers peers = pairing[step];
    co_await comm.exchange(Slice{}, peers.from, Slice{}, peers.to);
    co_await exchange_blocks(comm, call, peers);
  }
}

// A barrier comes before the first step, and then after every `interval` steps.
// Cost: (p - 1) * (latency + block / bandwidth), and ceil((p - 1) / interval) barriers.
template <class Pairing>
Task with_barriers(Comm comm, Alltoall call, int interval) {
  const Pairing pairing{comm};
  copy_own_block(comm, call);
  for (int step = 1; step < pairing.end(); ++step) {
    if ((step - 1) % interval == 0) co_await dispatch(comm, Collective::barrier, Barrier{});
    co_await exchange_blocks(comm, call, pairing[step]);
  }
}

const std::vector<PeerNames> both_forms{{Collective::alltoall}, {Collective::alltoallv}};
constexpr Parameter steps_between{.name = "interval", .default_value = 1, .minimum = 1};

const Registration handshake_shifted{
    with_handshakes<ShiftedPairing>,
    {.name = "handshake_shifted",
     .serves = both_forms,
     .summary = "The shifted pairwise exchange, each send waiting for word from its destination."}};

const Registration handshake_xor{
    with_handshakes<XorPairing>,
    {.name = "handshake_xor",
     .serves = both_forms,
     .summary = "The xor pairwise exchange, each send waiting for word from its destination."}};

const Registration barrier_shifted{
    with_barriers<ShiftedPairing>,
    {.name = "barrier_shifted",
     .serves = both_forms,
     .summary = "The shifted pairwise exchange, with a barrier every few steps.",
     .parameters = {steps_between}}};

const Registration barrier_xor{
    with_barriers<XorPairing>,
    {.name = "barrier_xor",
     .serves = both_forms,
     .summary = "The xor pairwise exchange, with a barrier every few steps.",
     .parameters = {steps_between}}};

}  // namespace
}  // namespace collsim::algorithms::alltoall_paced
