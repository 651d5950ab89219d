#include "collsim/core/call/plan.hpp"

#include <algorithm>
#include <limits>

#include <boost/container/small_vector.hpp>
#include <fmt/core.h>

#include "collsim/core/virtual_topology.hpp"
#include "collsim/support/error.hpp"

namespace collsim {
namespace {

// Leaves room for an algorithm to add and double offsets.
constexpr Count largest_buffer = Count{1} << 60;

/// `sum + count * size`.
Count add_elements(Count sum, Count count, Count size) {
  if (count < 0) throw CallError{fmt::format("the count {} is negative", count)};
  Count product = 0;
  if (__builtin_mul_overflow(count, size, &product) || product > largest_buffer - sum) {
    throw CallError{"a buffer is larger than the limit of 2^60 bytes"};
  }
  return sum + product;
}

Bytes size_of(const Datatype& type) {
  if (type.is_null()) throw CallError{"the datatype is null"};
  return type.size();
}

class Planner {
 public:
  Planner(const Call& call, const Membership& membership, CutTable& cuts, Plan& plan)
      : call_{call}, membership_{membership}, cuts_{cuts}, plan_{plan} {}

  Arguments arguments() {
    check_communicator();
    if (has_root(call_.collective)) check_root();
    if (is_reduction(call_.collective) && !stands_aside()) prepare_reduction();

    using enum Collective;
    switch (call_.collective) {
      case barrier:
        return Barrier{};
      case bcast:
        return plan_bcast();
      case gather:
      case gatherv:
        return plan_gather();
      case scatter:
      case scatterv:
        return plan_scatter();
      case allgather:
      case allgatherv:
        return plan_allgather();
      case alltoall:
      case alltoallv:
      case alltoallw:
        return plan_alltoall();
      case reduce:
        return plan_reduce();
      case allreduce:
        return plan_vector<Allreduce>(true);
      case reduce_scatter:
      case reduce_scatter_block:
        return plan_reduce_scatter();
      case scan:
        return plan_vector<Scan>(true);
      case exscan:
        return plan_vector<Scan>(membership_.rank > 0);
      case neighbor_allgather:
      case neighbor_allgatherv:
        return plan_neighbor_allgather();
      case neighbor_alltoall:
      case neighbor_alltoallv:
      case neighbor_alltoallw:
        return plan_neighbor_alltoall();
    }
    throw CallError{"there is no such collective"};
  }

 private:
  bool stands_aside() const { return has_root(call_.collective) && call_.root == null_root; }
  bool is_root() const { return membership_.is_root(call_.root); }
  /// Whether this rank has a block of its own in a rooted call.
  bool is_leaf() const { return !membership_.is_inter() || call_.root >= 0; }

  void check_communicator() const {
    if (!is_defined_on(call_.collective, membership_.kind())) {
      throw CallError{"it is not defined on an inter-communicator"};
    }
    if (call_.in_place && !allows_in_place(call_.collective, membership_.kind())) {
      throw CallError{membership_.is_inter() ? "it cannot be in place on an inter-communicator"
                                             : "it has no in-place form"};
    }
  }

  void check_root() const {
    const bool is_role = membership_.is_inter() && (call_.root == this_root || stands_aside());
    if (!is_role && (call_.root < 0 || call_.root >= membership_.remote.size)) {
      throw CallError{fmt::format("the root {} is not a rank from 0 to {}", call_.root,
                                  membership_.remote.size - 1)};
    }
    if (call_.in_place && !is_root()) throw CallError{"only the root can be in place"};
  }

  void prepare_reduction() {
    const Bytes element = size_of(call_.receive.type);
    if (call_.op.is_null()) throw CallError{"the op is null"};
    call_.op.check_fits(call_.receive.type);
    if (element.value > std::numeric_limits<std::int32_t>::max()) {
      throw CallError{"one element of a reduction must be smaller than 2 GiB"};
    }
    unit_ = std::max(static_cast<std::int32_t>(element.value), 1);
    plan_.op = call_.op;
    plan_.reduced_type = call_.receive.type;
  }

  Region& region(BufferId buffer) { return buffer == BufferId::input ? plan_.input : plan_.output; }
  Slice nothing() const { return {BufferId::output, unit_}; }

  /// Declares that a buffer holds `count` elements in a row.
  Slice use(BufferId buffer, Count count, const Datatype& type) {
    Region& used = region(buffer);
    used.packed_size = Bytes{add_elements(0, count, size_of(type).value)};
    used.shape.count = count;
    used.shape.type = type;
    return {buffer, unit_, 0, used.packed_size.value / unit_};
  }
  Slice use(BufferId buffer, const Shape& shape) { return use(buffer, shape.count, shape.type); }

  /// Declares that a buffer holds a block for each peer.
  Blocks use_blocks(BufferId buffer, const Shape& shape) {
    const int peers = membership_.remote.size;
    if (!has_counts(call_.collective)) {
      return {use(buffer, add_elements(0, shape.count, peers), shape.type), peers};
    }
    return use_listed_blocks(buffer, shape, peers);
  }

  Blocks use_listed_blocks(BufferId buffer, const Shape& shape, int peers) {
    Shape& used = region(buffer).shape;
    used.counts = per_rank(shape.counts, peers, "counts");
    used.displacements = per_rank(shape.displacements, peers, "displacements");
    if (has_block_types(call_.collective)) {
      used.types = per_rank(shape.types, peers, "datatypes");
    } else {
      used.type = shape.type;
    }
    const Count* starts = cuts_.starts_of(used, Bytes{1});
    region(buffer).packed_size = Bytes{starts[peers]};
    return {{buffer, 1, 0, starts[peers]}, peers, starts};
  }

  template <class Value>
  static std::span<const Value> per_rank(std::span<const Value> list, int ranks,
                                         std::string_view what) {
    if (std::ssize(list) != ranks) {
      throw CallError{fmt::format("it has {} {} for {} ranks", list.size(), what, ranks)};
    }
    return list;
  }

  Slice contributes(Slice slice) { return plan_.contribution = slice; }
  Slice receives(Slice slice) { return plan_.result = slice; }

  Bcast plan_bcast() {
    if (stands_aside()) return {{}, null_root};
    const Slice data = use(BufferId::output, call_.receive);
    return {is_root() ? contributes(data) : receives(data), call_.root};
  }

  /// A gather's own block. In place it already lies in the output.
  Slice own_block(const Blocks& output) {
    if (call_.in_place) return contributes(output[membership_.rank]);
    const Slice input = contributes(use(BufferId::input, call_.send));
    if (output.count() > 0) check_own_size(input, output);
    return input;
  }

  void check_own_size(Slice own, const Blocks& all) const {
    if (membership_.is_inter() || own.length == all[membership_.rank].length) return;
    throw CallError{fmt::format("this rank's block is {} bytes on one side and {} on the other",
                                own.length, all[membership_.rank].length)};
  }

  Gather plan_gather() {
    const Blocks output = is_root() ? use_blocks(BufferId::output, call_.receive) : Blocks{};
    receives(output.whole());
    return {is_leaf() ? own_block(output) : nothing(), output, call_.root};
  }

  Scatter plan_scatter() {
    const Blocks input = is_root() ? use_blocks(BufferId::input, call_.send) : Blocks{};
    contributes(input.whole());
    if (call_.in_place) return {input, input[membership_.rank], call_.root};
    const Slice output = is_leaf() ? receives(use(BufferId::output, call_.receive)) : nothing();
    if (is_root()) check_own_size(output, input);
    return {input, output, call_.root};
  }

  Allgather plan_allgather() {
    const Blocks output = use_blocks(BufferId::output, call_.receive);
    receives(output.whole());
    return {own_block(output), output};
  }

  Alltoall plan_alltoall() {
    const Blocks output = use_blocks(BufferId::output, call_.receive);
    const Blocks input = call_.in_place ? output : use_blocks(BufferId::input, call_.send);
    if (!membership_.is_inter()) check_own_size(input[membership_.rank], output);
    contributes(input.whole());
    receives(output.whole());
    return {input, output};
  }

  const VirtualTopology& get_topology() const {
    if (call_.topology == nullptr) throw CallError{"the communicator has no topology"};
    return *call_.topology;
  }

  /// Declares that a buffer holds a block for each neighbour. MPI neither reads nor writes that of
  /// MPI_PROC_NULL, so it is left out of the dense data.
  Blocks use_neighbor_blocks(BufferId buffer, Shape shape) {
    const VirtualTopology& topology = get_topology();
    const Rank rank = membership_.rank;
    const bool is_input = buffer == BufferId::input;
    const int degree = is_input ? topology.get_out_degree(rank) : topology.get_in_degree(rank);
    if (degree == 0) return {};
    const bool is_listed = has_counts(call_.collective);
    boost::container::small_vector<Count, 32> values(degree, shape.count);
    if (is_listed) std::ranges::copy(per_rank(shape.counts, degree, "counts"), values.begin());
    bool has_null_neighbor = false;
    for (int index = 0; index < degree; ++index) {
      const Neighbor neighbor =
          is_input ? topology.get_destination(rank, index) : topology.get_source(rank, index);
      if (neighbor.rank != nobody) continue;
      values[index] = 0;
      has_null_neighbor = true;
    }
    if (has_null_neighbor) shape.counts = cuts_.intern_list({values.data(), values.size()});
    if (is_listed) return use_listed_blocks(buffer, shape, degree);
    if (!has_null_neighbor)
      return {use(buffer, add_elements(0, shape.count, degree), shape.type), degree};
    for (int index = 0; index < degree; ++index)
      values[index] = add_elements(0, shape.count, index);
    shape.displacements = cuts_.intern_list({values.data(), values.size()});
    return use_listed_blocks(buffer, shape, degree);
  }

  NeighborAllgather plan_neighbor_allgather() {
    const Blocks output = use_neighbor_blocks(BufferId::output, call_.receive);
    receives(output.whole());
    const VirtualTopology& topology = get_topology();
    // A rank that sends to nobody may pass any buffer, but its count still tells the block size.
    const Slice input = use(BufferId::input, call_.send);
    bool has_destination = false;
    for (int index = 0; index < topology.get_out_degree(membership_.rank); ++index)
      has_destination |= topology.get_destination(membership_.rank, index).rank != nobody;
    if (has_destination) {
      contributes(input);
    } else {
      plan_.input = {};
    }
    return {plan_.contribution, output, &topology, has_counts(call_.collective) ? 0 : input.length};
  }

  NeighborAlltoall plan_neighbor_alltoall() {
    const Blocks output = use_neighbor_blocks(BufferId::output, call_.receive);
    const Blocks input = use_neighbor_blocks(BufferId::input, call_.send);
    contributes(input.whole());
    receives(output.whole());
    const Shape& side = output.count() > 0 ? call_.receive : call_.send;
    const Count block_length =
        has_counts(call_.collective) ? 0 : add_elements(0, side.count, size_of(side.type).value);
    return {input, output, &get_topology(), block_length};
  }

  Slice reduction_input(Count count) {
    return contributes(
        use(call_.in_place ? BufferId::output : BufferId::input, count, call_.receive.type));
  }
  Slice reduction_output(bool has_result) {
    return has_result ? receives(use(BufferId::output, call_.receive)) : nothing();
  }

  Reduce plan_reduce() {
    const Slice input = is_leaf() ? reduction_input(call_.receive.count) : nothing();
    return {input, reduction_output(is_root()), call_.root};
  }

  template <class Vectors>
  Vectors plan_vector(bool has_result) {
    const Slice input = reduction_input(call_.receive.count);
    return {input, reduction_output(has_result)};
  }

  ReduceScatter plan_reduce_scatter() {
    const int ranks = membership_.local.size;
    const Datatype& type = call_.receive.type;
    Blocks input;
    if (has_counts(call_.collective)) {
      const Shape shape{.type = type, .counts = per_rank(call_.receive.counts, ranks, "counts")};
      const Count* starts = cuts_.starts_of(shape, Bytes{unit_});
      input = {reduction_input(starts[ranks]), ranks, starts};
    } else {
      input = {reduction_input(add_elements(0, call_.receive.count, ranks)), ranks};
    }
    const Count own = input[membership_.rank].length;
    return {input,
            receives(call_.in_place ? input.whole().first(own) : use(BufferId::output, own, type))};
  }

  const Call& call_;
  const Membership& membership_;
  CutTable& cuts_;
  Plan& plan_;
  std::int32_t unit_ = 1;
};

}  // namespace

const Count* CutTable::starts_of(const Shape& shape, Bytes unit) {
  const Bytes element{shape.types.empty() ? size_of(shape.type).value / unit.value : 0};
  // Ranks are planned in order, so one that shares its counts shares them with a near neighbour.
  constexpr std::size_t remembered = 8;
  for (std::size_t i = used_ - std::min(used_, remembered); i < used_; ++i) {
    const Entry& entry = entries_[i];
    if (entry.counts == shape.counts.data() && entry.types == shape.types.data() &&
        entry.element == element && entry.starts.size() == shape.counts.size() + 1) {
      return entry.starts.data();
    }
  }

  if (used_ == entries_.size()) entries_.emplace_back();
  Entry& entry = entries_[used_];
  entry.starts.assign(shape.counts.size() + 1, 0);
  for (std::size_t i = 0; i < shape.counts.size(); ++i) {
    // MPI lets the type of an empty block of alltoallw be null.
    const bool typed = !shape.types.empty() && shape.counts[i] != 0;
    entry.starts[i + 1] = add_elements(entry.starts[i], shape.counts[i],
                                       (typed ? size_of(shape.types[i]) : element).value);
  }
  entry.counts = shape.counts.data();
  entry.types = shape.types.data();
  entry.element = element;
  ++used_;
  return entry.starts.data();
}

bool CutTable::ListOrder::operator()(std::span<const Count> left,
                                     std::span<const Count> right) const {
  return std::ranges::lexicographical_compare(left, right);
}

std::span<const Count> CutTable::intern_list(std::span<const Count> values) {
  const auto known = interned_lists_.find(values);
  if (known != interned_lists_.end()) return *known;
  return *interned_lists_.emplace(values.begin(), values.end()).first;
}

Plan plan_call(const Call& call, const Membership& membership, CutTable& cuts) {
  Plan plan;
  try {
    plan.invocation = {call.collective, Planner{call, membership, cuts, plan}.arguments()};
  } catch (const CallError& error) {
    throw CallError{fmt::format("{}: {}", name_of(call.collective), error.what())};
  }
  return plan;
}

}  // namespace collsim
