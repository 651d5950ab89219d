#pragma once

#include "collsim/algorithms/patterns/pairing.hpp"
#include "collsim/algorithms/patterns/partition.hpp"
#include "collsim/core/arguments.hpp"
#include "collsim/core/declaration.hpp"
#include "collsim/core/repeated_steps.hpp"

namespace collsim::algorithms {

// Exchanges in which every block goes straight to the rank that needs it. They serve any call for
// which `sent_to` and `received_from` say what travels.

inline Slice sent_to(const Allgather& call, Rank /*peer*/) { return call.input; }
inline Slice sent_to(const Alltoall& call, Rank peer) { return call.input[peer]; }
inline Slice received_from(const Allgather& call, Rank peer) { return call.output[peer]; }
inline Slice received_from(const Alltoall& call, Rank peer) { return call.output[peer]; }

template <class Call>
void copy_own_block(const Comm& comm, const Call& call) {
  comm.copy(sent_to(call, comm.rank()), received_from(call, comm.rank()));
}

template <class Call>
Wait exchange_blocks(const Comm& comm, const Call& call, Peers peers) {
  if (peers.to == nobody) return comm.wait(Request{});
  return comm.exchange(sent_to(call, peers.to), peers.to, received_from(call, peers.from),
                       peers.from);
}

/// With one peer after another.
template <class Pairing, class Call>
Task pairwise_exchange(Comm comm, Call call) {
  const Pairing pairing{comm};
  copy_own_block(comm, call);
  for (const int step : repeated_steps(1, pairing.end()))
    co_await exchange_blocks(comm, call, pairing[step]);
}

/// Between two ranks, with the copy of a rank's own block under way meanwhile.
template <class Call>
Task two_rank_exchange(Comm comm, Call call) {
  const Rank peer = 1 - comm.rank();
  const Wait swap = exchange_blocks(comm, call, {peer, peer});
  copy_own_block(comm, call);
  co_await Wait{swap};
}

inline constexpr Parameter window_parameter{.name = "window", .default_value = 32, .minimum = 1};

/// With `window` sends and as many receives in flight, to peers ever further away. The oldest is
/// replaced first. Empty blocks are not sent.
template <class Call>
Task windowed_exchange(Comm comm, Call call, int window) {
  const ShiftedPairing pairing{comm};
  Requests receives = comm.requests();
  Requests sends = comm.requests();
  for (const int step : repeated_steps(1, pairing.end())) {
    co_await receives.wait_until(window - 1);
    co_await sends.wait_until(window - 1);
    const Peers peers = pairing[step];
    const Slice incoming = received_from(call, peers.from);
    const Slice outgoing = sent_to(call, peers.to);
    receives.add(comm.start_receive(incoming, unless_empty(incoming, peers.from)));
    sends.add(comm.start_send(outgoing, unless_empty(outgoing, peers.to)));
  }
  copy_own_block(comm, call);
  co_await receives.wait_all();
  co_await sends.wait_all();
}

/// With everything posted at once.
template <class Call>
Task linear_exchange(Comm comm, Call call) {
  return windowed_exchange(comm, call, comm.size());
}

}  // namespace collsim::algorithms
