// Broadcasts that misbehave as programs, on three ranks. On five they forget the last rank, which
// shows whether the cases after the misbehaviour were run.

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include <unistd.h>

#include "verify/faulty/variant.hpp"

namespace collsim::faulty {
namespace {

enum class Flaw : std::uint8_t { none, crashes, exits, throws, spins, blocks, loops, remembers };

/// On the heap, so that only its effect on later calls shows it.
const auto call_count = std::make_unique<int>();

void spin() {
  for (const volatile bool again = true; again;) continue;
}

template <Flaw flaw>
void misbehave(const Comm& comm, Slice data) {
  if (flaw == Flaw::crashes) std::raise(SIGSEGV);
  if (flaw == Flaw::exits) std::exit(std::puts("giving up") < 0 ? 1 : 0);
  if (flaw == Flaw::throws) throw std::out_of_range{"no such child"};
  if (flaw == Flaw::spins) spin();
  if (flaw == Flaw::blocks) pause();
  if (flaw != Flaw::loops) return;
  const Slice spare = comm.scratch(data, 2);
  for (;;) comm.copy(spare.first(1), spare.after(1));
}

template <Flaw flaw>
Task bcast(Comm comm, Bcast call) {
  if (comm.size() == 3) misbehave<flaw>(comm, call.data);
  if (flaw == Flaw::remembers && ++*call_count > 100) co_return;
  const int served = comm.size() == 5 && flaw != Flaw::remembers ? 4 : comm.size();
  if (comm.rank() != call.root && comm.rank() < served) co_await comm.receive(call.data, call.root);
  for (Rank rank = 0; comm.rank() == call.root && rank < served; ++rank) {
    if (rank != call.root) co_await comm.send(call.data, rank);
  }
}

bool crashes_on_three(const Facts& facts) { return facts.ranks != 3 || std::raise(SIGSEGV) == 0; }

const Family unruly = Family{{.serves = {{Collective::bcast}}}}
                          .add(VARIANT(bcast, crashes))
                          .add(VARIANT(bcast, exits))
                          .add(VARIANT(bcast, throws))
                          .add(VARIANT(bcast, spins))
                          .add(VARIANT(bcast, blocks))
                          .add(VARIANT(bcast, loops))
                          .add(VARIANT(bcast, remembers));

const Family guarded =
    Family{{.serves = {{Collective::bcast}}, .needs = {{"luck", crashes_on_three}}}}.add(
        bcast<Flaw::none>, "bcast_crashes_in_precondition");

}  // namespace
}  // namespace collsim::faulty
