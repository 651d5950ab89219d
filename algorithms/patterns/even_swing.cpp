#include "collsim/algorithms/patterns/even_swing.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "collsim/algorithms/patterns/negabinary.hpp"
#include "collsim/algorithms/patterns/packing.hpp"
#include "collsim/algorithms/patterns/swing.hpp"

namespace collsim::algorithms {

namespace {

int modulo(int value, int modulus) { return (value % modulus + modulus) % modulus; }

/// Coordinates along one side, named by their offsets from a rank's own. Written in base -2, an
/// offset starts with a run of like digits, and its block leaves the rank in the step that is one
/// less than the length of that run. So the blocks of a step are two arithmetic progressions.
///
/// There are more offsets than coordinates. With 2^a the power of two in the side's length, two
/// offsets of one coordinate either have one run, shorter than a, or one of them has a run of just
/// a and gives way to the other.
class Coordinates {
 public:
  struct Side {
    int own = 0;
    int length = 1;
    bool mirrored = false;
  };

  Coordinates() = default;

  /// Those whose blocks have not left after some steps.
  static Coordinates held(Side side, int steps) {
    const Offsets all{side.length};
    const int run = steps + 1;
    const int end = run <= all.twos ? all.first + side.length : all.end;
    return {side, 1 << run, {0, run <= all.digits ? swing_hop(steps) : all.end}, all.first, end};
  }

  static Coordinates leaving(Side side, int step) {
    const Offsets all{side.length};
    const int run = step + 1;
    const int first = run == all.twos ? all.end - side.length : all.first;
    const int end = run <= all.twos ? all.first + side.length : all.end;
    return {side, 2 << run, {1 << run, swing_hop(step)}, first, end};
  }

  int count() const { return runs_[0].count + runs_[1].count; }

  int operator[](int index) const {
    const int start = index < runs_[0].count ? runs_[0].start : runs_[1].start;
    return (start + (index < runs_[0].count ? index : index - runs_[0].count) * stride_) % length_;
  }

  /// How many from `index` on are evenly spaced and below `bound`, which the first one is.
  int count_evenly_spaced(int index, int bound) const {
    const int end = index < runs_[0].count ? runs_[0].count : count();
    return std::min(end - index, (bound - 1 - (*this)[index]) / stride_ + 1);
  }

  int count_below(int bound) const {
    int count = 0;
    for (const Progression& run : runs_) {
      const auto before = [&](int limit) {
        return std::clamp((limit - run.start + stride_ - 1) / stride_, 0, run.count);
      };
      for (int lap = 0; before(lap) < run.count; lap += length_)
        count += before(lap + bound) - before(lap);
    }
    return count;
  }

 private:
  /// The numbers with as many digits as a side has steps.
  struct Offsets {
    explicit Offsets(int length)
        : digits{static_cast<int>(std::bit_width(static_cast<unsigned>(length - 1)))},
          twos{std::countr_zero(static_cast<unsigned>(length))},
          first{-static_cast<int>(negative_places & low_digits(digits))},
          end{first + (1 << digits)} {}

    int digits;
    int twos;
    int first;
    int end;
  };

  struct Progression {
    int start = 0;
    int count = 0;
  };

  /// The offsets from `first` below `end` that leave the even or the odd one of `remainders`.
  Coordinates(Side side, int stride, std::array<int, 2> remainders, int first, int end)
      : stride_{stride}, length_{side.length} {
    const bool odd_go_forwards = (side.own % 2 == 0) != side.mirrored;
    for (const int parity : {0, 1}) {
      const int lowest = first + modulo(remainders[parity] - first, stride);
      const int count = std::max(end - lowest + stride - 1, 0) / stride;
      const bool forwards = (parity == 1) == odd_go_forwards;
      const int start = forwards ? side.own + lowest : side.own - lowest - (count - 1) * stride;
      runs_[parity] = {modulo(start, length_), count};
    }
  }

  std::array<Progression, 2> runs_{};
  int stride_ = 1;
  int length_ = 1;
};

/// The blocks that leave a rank in one turn: a set of coordinates for each dimension.
class Leaving {
 public:
  Leaving(const Blocks& blocks, const Grid& grid, Port port, Rank rank, int turn_number)
      : blocks_{blocks}, grid_{grid} {
    const auto side = [&](int dimension) {
      return Coordinates::Side{grid.coordinate(rank, dimension), grid.length(dimension),
                               port.mirrored};
    };
    std::array<int, Grid::max_dimensions> steps{};
    Turn turn{};
    for_each_swing(grid, port, [&](Turn next) {
      if (turn_number == 0) turn = next;
      if (turn_number-- > 0) ++steps[next.dimension];
    });
    for (int dimension = 0; dimension < grid.dimensions(); ++dimension) {
      sets_[dimension] = dimension == turn.dimension
                             ? Coordinates::leaving(side(dimension), turn.step)
                             : Coordinates::held(side(dimension), steps[dimension]);
      count_ *= sets_[dimension].count();
    }
    const auto [own, length, mirrored] = side(turn.dimension);
    const int hop = swing_partner(own, turn.step, length) - own;
    peer_ = rank +
            (modulo(mirrored ? own - hop : own + hop, length) - own) * grid.stride(turn.dimension);
  }

  Rank peer() const { return peer_; }
  int count() const { return count_; }

  Slice operator[](int index) const { return blocks_[get_owner(index)]; }

  /// Along the first dimension, until the coordinates wrap around or the blocks become shorter.
  int get_progression_length(int index) const {
    const Coordinates& set = sets_[0];
    const int position = index % set.count();
    const Count longer_left = blocks_.whole().length % blocks_.count() - get_owner(index);
    const Count side = grid_.length(0);
    const Count bound = longer_left > 0 ? std::min(side, set[position] + longer_left) : side;
    return set.count_evenly_spaced(position, static_cast<int>(bound));
  }

  /// The first few blocks of a vector have one element more than the rest.
  Count length() const {
    const Count vector = blocks_.whole().length;
    return vector / blocks_.count() * count_ +
           owners_below(static_cast<Rank>(vector % blocks_.count()));
  }

 private:
  Rank get_owner(int index) const {
    Rank owner = 0;
    for (int dimension = 0; dimension < grid_.dimensions(); ++dimension) {
      const Coordinates& set = sets_[dimension];
      owner += set[index % set.count()] * grid_.stride(dimension);
      index /= set.count();
    }
    return owner;
  }

  int owners_below(Rank bound) const {
    int below = 0;
    for (int dimension = 0, all = 1; dimension < grid_.dimensions(); ++dimension) {
      const Coordinates& set = sets_[dimension];
      const int coordinate = grid_.coordinate(bound, dimension);
      const int lower = set.count_below(coordinate);
      below = lower * all + (set.count_below(coordinate + 1) > lower ? below : 0);
      all *= set.count();
    }
    return below;
  }

  Blocks blocks_;
  Grid grid_;
  std::array<Coordinates, Grid::max_dimensions> sets_;
  int count_ = 1;
  Rank peer_;
};

}  // namespace

Task even_swing_allreduce(Comm comm, Allreduce call, Grid grid, Port port) {
  const Blocks blocks{call.output, comm.size()};
  int turns = 0;
  for_each_swing(grid, port, [&](Turn /*turn*/) { ++turns; });
  PackedExchange packed_exchange;
  comm.copy(call.input, call.output);
  for (int turn = 0; turn < turns; ++turn) {
    const Leaving own{blocks, grid, port, comm.rank(), turn};
    const Leaving peers{blocks, grid, port, own.peer(), turn};
    co_await packed_exchange.exchange_and_add(comm, own, own.peer(), peers, own.peer());
  }
  for (int turn = turns - 1; turn >= 0; --turn) {
    const Leaving own{blocks, grid, port, comm.rank(), turn};
    const Leaving peers{blocks, grid, port, own.peer(), turn};
    co_await packed_exchange.exchange(comm, peers, own.peer(), own, own.peer());
  }
}

}  // namespace collsim::algorithms
