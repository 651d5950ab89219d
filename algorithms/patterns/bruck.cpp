#include "collsim/algorithms/patterns/bruck.hpp"

#include <algorithm>

#include "collsim/algorithms/patterns/packing.hpp"
#include "collsim/algorithms/patterns/ring.hpp"
#include "collsim/algorithms/patterns/rotation.hpp"

namespace collsim::algorithms {
namespace {

/// The blocks whose distance to their destination has one digit at one place. They lie in runs of
/// `place` blocks.
class BlocksWithDigit {
 public:
  BlocksWithDigit(const Rotation& blocks, Count place, int digit, int radix)
      : blocks_{blocks}, hop_{digit * place}, place_{place}, period_{radix * place} {}

  int hop() const { return static_cast<int>(hop_); }
  int count() const { return static_cast<int>((blocks_.count() - 1 - hop_) / period_ + 1); }
  Count length() const { return (count() - 1) * (*this)[0].length + (*this)[count() - 1].length; }
  /// The last run may be short.
  int get_progression_length(int run) const { return std::max(count() - 1 - run, 1); }

  Slice operator[](int run) const {
    const Count first = hop_ + run * period_;
    return blocks_.range(static_cast<int>(first),
                         static_cast<int>(std::min<Count>(first + place_, blocks_.count())));
  }

 private:
  const Rotation& blocks_;
  Count hop_;
  Count place_;
  Count period_;
};

}  // namespace

Task bruck_alltoall(Comm comm, Alltoall call, int radix) {
  const Ring ring{comm};
  const Rotation blocks{comm, call.input};
  const Slice outbox = comm.scratch(call.input.whole());
  const Slice inbox = call.output.whole();

  // 1. Rotate, so that block d is the one that must go d ranks ahead.
  blocks.load(comm, call.input.whole());

  // 2. Place by place, every block hops as far as that digit of d says.
  Requests requests = comm.requests();
  for (Count place = 1; place < comm.size(); place *= radix) {
    const auto for_each_digit = [&](auto visit) {
      Count start = 0;
      for (int digit = 1; digit < radix && digit * place < comm.size(); ++digit) {
        const BlocksWithDigit bundle{blocks, place, digit, radix};
        visit(bundle, outbox.part(start, bundle.length()), inbox.part(start, bundle.length()));
        start += bundle.length();
      }
    };
    for_each_digit([&](const BlocksWithDigit& bundle, Slice outgoing, Slice incoming) {
      pack(comm, bundle, outgoing);
      requests.add(comm.start_receive(incoming, ring.behind(bundle.hop())));
      requests.add(comm.start_send(outgoing, ring.ahead(bundle.hop())));
    });
    co_await requests.wait_all();
    for_each_digit([&](const BlocksWithDigit& bundle, Slice /*outgoing*/, Slice incoming) {
      unpack(comm, incoming, bundle);
    });
  }

  // 3. Block d has now come from d ranks behind.
  const auto home = [&](int distance) { return call.output[ring.behind(distance)]; };
  unpack(comm, blocks.whole(), PiecesBy{comm.size(), home});
}

}  // namespace collsim::algorithms
