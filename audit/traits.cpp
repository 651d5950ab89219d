#include "collsim/audit/traits.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>

#include <fmt/core.h>

#include "collsim/core/datatype/mpi_names.hpp"
#include "collsim/core/topology/text.hpp"

namespace collsim::audit {
namespace {

using verify::Case;

constexpr std::array<std::string_view, Traits{}.size()> phrases{
    "",
    "",
    "its types freed while it is pending",
    "its op freed while it is pending",
    "its communicator freed while it is pending",
    "in place",
    "a root that is not its group's first rank",
    "a count of zero",
    "unequal blocks",
    "blocks out of order",
    "a second call after it",
    "different but matching types",
    "a Cartesian topology",
    "a graph topology",
    "MPI_PROC_NULL as a neighbour",
    "repeated edges",
    "an edge from a rank to itself",
    "a rank without sources or without destinations",
    "a rank with unequal numbers of sources and destinations",
    "",
    "a user's op",
    "an op that does not commute",
    "a derived type",
    "a type of size zero",
    "holes in the type",
    "an element size that is no power of two",
    "a true lower bound that is not zero",
    "a lower bound that is not the true one",
    "a negative extent",
    "a true extent above the extent",
    "offsets past 31 bits"};

/// The root's group first, or with no root the smaller.
std::pair<int, int> sides_of(const CollectiveSpec& spec) {
  const bool swaps = has_root(spec.collective) ? spec.root >= spec.first_group
                                               : spec.first_group > spec.second_group;
  return swaps ? std::pair{spec.second_group, spec.first_group}
               : std::pair{spec.first_group, spec.second_group};
}

Traits compute_topology_traits(const VirtualTopology& topology) {
  using enum Trait;
  Traits traits;
  const auto add_if = [&](Trait trait, bool holds) {
    if (holds) traits.set(static_cast<std::size_t>(trait));
  };
  add_if(cartesian_topology, topology.get_kind() == VirtualTopology::Kind::cartesian);
  add_if(graph_topology, topology.get_kind() == VirtualTopology::Kind::graph);
  AdjacencyLists destinations = list_destinations(topology);
  for (Rank rank = 0; rank < topology.get_rank_count(); ++rank) {
    std::vector<Rank>& row = destinations[rank];
    add_if(no_neighbors, row.empty() || topology.get_in_degree(rank) == 0);
    add_if(unequal_degrees, std::ssize(row) != topology.get_in_degree(rank));
    add_if(null_neighbors, std::erase(row, nobody) > 0);
    add_if(self_edges, std::ranges::contains(row, rank));
    std::ranges::sort(row);
    add_if(repeated_edges, std::ranges::adjacent_find(row) != row.end());
  }
  return traits;
}

char upper(char letter) { return static_cast<char>(std::toupper(letter)); }

}  // namespace

Count get_block_count(const CollectiveSpec& spec) {
  return spec.counts.empty() ? spec.count : std::ranges::max(spec.counts);
}

void set_block_count(CollectiveSpec& spec, Count count) {
  const Count old_count = std::max<Count>(get_block_count(spec), 1);
  for (Count& each : spec.counts) each = each * count / old_count;
  spec.count = spec.counts.empty() ? count : 0;
}

bool has_unequal_blocks(const CollectiveSpec& spec) {
  return spec.spread != Spread::equal || !spec.counts.empty();
}

Traits traits_of(const Case& test) {
  using enum Trait;
  const CollectiveSpec& spec = test.spec;
  Traits traits;
  const auto set = [&](Trait trait, bool holds) {
    traits[static_cast<std::size_t>(trait)] = holds;
  };
  set(persistent, test.mode == Mode::persistent);
  if (spec.collective == Collective::barrier) return traits;

  set(large_count, test.native.uses_large_counts);
  set(freed_types, test.native.freed_early == FreedObject::types);
  set(freed_op, test.native.freed_early == FreedObject::op);
  set(freed_communicator, test.native.freed_early == FreedObject::communicator);
  set(in_place, spec.in_place);
  set(later_root, has_root(spec.collective) && spec.membership_of(spec.root).rank != 0);
  set(zero_count, get_block_count(spec) == 0);
  set(unequal_blocks, has_unequal_blocks(spec));
  set(scattered_blocks, spec.scattered);
  set(sequel, test.has_sequel);
  set(mixed_types, !spec.other_type.is_null());
  if (is_neighborhood(spec.collective)) traits |= compute_topology_traits(*spec.get_topology());

  const Datatype& type = spec.type;
  if (is_reduction(spec.collective)) {
    const bool is_plain = spec.op.predefined() == PredefinedOp::sum &&
                          type.uniform_primitive() == Primitive::int32 && spec.mpi_type.empty();
    set(special_kernel, spec.op.predefined() && !is_plain);
    set(user_op, !spec.op.predefined());
    set(ordered_op, !spec.op.is_commutative());
  }
  const Bytes reach{std::abs(type.extent().value)};
  set(derived_type, !type.is_predefined());
  set(empty_type, type.size() == Bytes{0});
  set(holes, std::max(reach, type.true_extent()) > type.size());
  set(odd_size, std::popcount(static_cast<std::uint64_t>(type.size().value)) > 1);
  set(displaced_data, type.true_lower_bound() != Bytes{0});
  set(loose_bounds, type.true_lower_bound() != type.lower_bound());
  set(negative_extent, type.extent() < Bytes{0});
  set(interleaved, type.true_extent() > reach);
  set(vast_extent, reach >= gibibytes(1));
  return traits;
}

Traits layout_of(const Case& test) {
  constexpr auto first = static_cast<std::size_t>(Trait::empty_type);
  return traits_of(test) >> first << first;
}

Count bytes_of(const Case& test) {
  return get_block_count(test.spec) * std::max<Count>(test.spec.type.size().value, 1);
}

bool is_large(const Case& test) {
  return bytes_of(test) > mebibytes(4).value / test.spec.ranks() /
                              (has_one_vector(test.spec.collective) ? 1 : 2) ||
         (test.spec.ranks() >= 8 && bytes_of(test) > kibibytes(128).value);
}

bool share_entry(const Case& a, const Case& b) {
  return a.spec.collective == b.spec.collective && a.spec.communicator() == b.spec.communicator() &&
         (a.mode == Mode::blocking) == (b.mode == Mode::blocking);
}

bool contains(const Case& test, const Case& shrunk) {
  if (!share_entry(test, shrunk)) return false;
  if (test.has_sequel && contains(verify::sequel_of(test), shrunk)) return true;
  // A threshold is in bytes, but a few small elements are no threshold.
  constexpr Count max_small_count = 3;
  const Count min_count = get_block_count(shrunk.spec);
  const bool is_small = min_count <= max_small_count && bytes_of(shrunk) < kibibytes(1).value;
  if (is_small ? get_block_count(test.spec) < min_count : bytes_of(test) < bytes_of(shrunk))
    return false;
  const auto [near, far] = sides_of(test.spec);
  const auto [least_near, least_far] = sides_of(shrunk.spec);
  const Traits needed = traits_of(shrunk);
  return near >= least_near && far >= least_far && includes(traits_of(test), needed) &&
         (!has(needed, Trait::special_kernel) || kernel_name(test) == kernel_name(shrunk));
}

int distance(const Case& a, const Case& b) {
  const auto octave = [](const Case& test) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(bytes_of(test))));
  };
  constexpr int other_groups = 6;
  return (sides_of(a.spec) == sides_of(b.spec) ? 0 : other_groups) +
         std::abs(octave(a) - octave(b)) + static_cast<int>((traits_of(a) ^ traits_of(b)).count());
}

std::string function_name(Collective collective, Mode mode) {
  std::string name = fmt::format("{}{}{}", mode == Mode::nonblocking ? "i" : "",
                                 name_of(collective), mode == Mode::persistent ? "_init" : "");
  name[0] = upper(name[0]);
  return "MPI_" + name;
}

std::string get_called_function(const Case& test) {
  return function_name(test.spec.collective, test.mode) +
         (test.native.uses_large_counts ? "_c" : "");
}

std::string mpi_name(const Op& op) {
  std::string name{op.name()};
  std::ranges::transform(name, name.begin(), upper);
  return "MPI_" + name;
}

std::string mpi_name(const Datatype& type, std::string_view other_name) {
  return std::string{find_mpi_type(*type.uniform_primitive(), other_name)->name};
}

std::string kernel_name(const Case& test) {
  const CollectiveSpec& spec = test.spec;
  if (!is_reduction(spec.collective) || !spec.op.predefined()) return {};
  return fmt::format("{} on {}", mpi_name(spec.op), mpi_name(spec.type, spec.mpi_type));
}

std::string trigger_of(const Case& test) {
  const CollectiveSpec& spec = test.spec;
  std::string text = get_called_function(test);
  text += spec.second_group > 0
              ? fmt::format(", groups of {} and {}", spec.first_group, spec.second_group)
              : fmt::format(", {} rank{}", spec.ranks(), spec.ranks() == 1 ? "" : "s");
  if (const Count count = get_block_count(spec); count > 1)
    text += fmt::format(", {} elements", count);
  const Traits traits = traits_of(test);
  if (has(traits, Trait::special_kernel)) text += ", " + kernel_name(test);
  for (std::size_t i = 0; i < traits.size(); ++i) {
    if (traits[i] && !phrases[i].empty()) text += fmt::format(", {}", phrases[i]);
  }
  return text;
}

}  // namespace collsim::audit
