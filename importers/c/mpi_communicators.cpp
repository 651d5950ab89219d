// MPI's functions on communicators, groups and attributes, for the running rank.

#include <fmt/format.h>

#include "collsim/core/nodes.hpp"
#include "collsim/importers/c/communicators.hpp"
#include "collsim/importers/c/nested_collectives.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::importers {
namespace {

GroupMembers list_members(RankRuntime& rank, MPI_Comm comm) {
  const Group& group = rank.get_handles().get_comm(comm, true).group;
  GroupMembers members(group.size);
  for (Rank member = 0; member < group.size; ++member) members[member] = group[member];
  return members;
}

int find_member(const GroupMembers& members, EndpointId endpoint) {
  const auto member = std::ranges::find(members, endpoint);
  return member != members.end() ? static_cast<int>(member - members.begin()) : MPI_UNDEFINED;
}

int find_own_rank(RankRuntime& rank, const GroupMembers& members) {
  return find_member(members, rank.get_handles().get_comm(MPI_COMM_SELF).group[0]);
}

GroupMembers select_members(RankRuntime& rank, MPI_Group group, std::span<const int> ranks) {
  const GroupMembers& members = rank.get_handles().get_group(group);
  GroupMembers selected;
  selected.reserve(ranks.size());
  for (const int member : ranks) {
    if (member < 0 || member >= std::ssize(members)) {
      rank.throw_fault(FaultKind::bad_peer,
                       fmt::format("{} is not a rank of a group of {}", member, members.size()));
    }
    selected.push_back(members[member]);
  }
  return selected;
}

/// `ranges` holds the first rank, the last rank and the stride of each range.
std::vector<int> expand_rank_ranges(RankRuntime& rank, std::span<const int> ranges) {
  std::vector<int> ranks;
  for (; !ranges.empty(); ranges = ranges.subspan(3)) {
    const Count stride = ranges[2];
    if (stride == 0) rank.throw_fault(FaultKind::misuse, "the stride of a range of ranks is 0");
    for (Count member = ranges[0]; stride > 0 ? member <= ranges[1] : member >= ranges[1];
         member += stride) {
      ranks.push_back(static_cast<int>(member));
    }
  }
  return ranks;
}

int compare_comms(RankRuntime& rank, MPI_Comm first, MPI_Comm second) {
  GroupMembers first_members = list_members(rank, first);
  GroupMembers second_members = list_members(rank, second);
  if (first_members == second_members) return first == second ? MPI_IDENT : MPI_CONGRUENT;
  std::ranges::sort(first_members);
  std::ranges::sort(second_members);
  return first_members == second_members ? MPI_SIMILAR : MPI_UNEQUAL;
}

MPI_Comm duplicate_comm(RankRuntime& rank, MPI_Comm comm) {
  Handles& handles = rank.get_handles();
  Communicator& parent = handles.get_comm(comm);
  MPI_Comm duplicate = handles.create_comm({parent.group, parent.rank, make_child_context(parent),
                                            0, parent.members, parent.grid, parent.has_call_graph});
  handles.copy_attributes(comm, duplicate);
  return duplicate;
}

MPI_Comm split_comm(RankRuntime& rank, MPI_Comm comm, int color, int key) {
  struct Entry {
    int color;
    int key;
  };
  Communicator& parent = rank.get_handles().get_comm(comm);
  const Address table = rank.get_storage().allocate(parent.group.size * sizeof(Entry));
  auto* entries = reinterpret_cast<Entry*>(to_pointer(table));
  rank.write_value(entries + parent.rank, {color, key});
  NestedCollectives{rank, comm}.run_allgather({}, {table, sizeof(Entry)});

  GroupMembers members;
  for (Rank member = 0; member < parent.group.size; ++member) {
    if (color != MPI_UNDEFINED && entries[member].color == color) members.push_back(member);
  }
  std::ranges::stable_sort(members, {}, [&](Rank member) { return entries[member].key; });
  rank.get_storage().deallocate(table);
  for (EndpointId& member : members) member = parent.group[member];
  return create_comm_with_members(rank, std::move(members), make_child_context(parent));
}

}  // namespace

std::uint32_t make_child_context(Communicator& parent) {
  return static_cast<std::uint32_t>(mix(parent.context, ++parent.child_count));
}

MPI_Comm create_comm_with_members(RankRuntime& rank, GroupMembers members, std::uint32_t context) {
  const int own_rank = find_own_rank(rank, members);
  if (own_rank == MPI_UNDEFINED) return MPI_COMM_NULL;
  const auto shared = std::make_shared<const GroupMembers>(std::move(members));
  return rank.get_handles().create_comm(
      {{static_cast<int>(shared->size()), 0, 1, shared->data()}, own_rank, context, 0, shared});
}

}  // namespace collsim::importers

COLLSIM_DEFINE_MPI(Comm_rank)(MPI_Comm comm, int* result) {
  COLLSIM_SERVE(rank.write_value(result, rank.get_handles().get_comm(comm, true).rank));
}

COLLSIM_DEFINE_MPI(Comm_size)(MPI_Comm comm, int* size) {
  COLLSIM_SERVE(rank.write_value(size, rank.get_handles().get_comm(comm, true).group.size));
}

COLLSIM_DEFINE_MPI(Comm_test_inter)(MPI_Comm /*comm*/, int* is_inter) {
  COLLSIM_SERVE(rank.write_value(is_inter, 0));
}

COLLSIM_DEFINE_MPI(Comm_compare)(MPI_Comm first, MPI_Comm second, int* result) {
  COLLSIM_SERVE(rank.write_value(result, compare_comms(rank, first, second)));
}

COLLSIM_DEFINE_MPI(Comm_dup)(MPI_Comm comm, MPI_Comm* result) {
  COLLSIM_SERVE(rank.write_value(result, duplicate_comm(rank, comm)));
}

COLLSIM_DEFINE_MPI(Comm_split)(MPI_Comm comm, int color, int key, MPI_Comm* result) {
  COLLSIM_SERVE(rank.write_value(result, split_comm(rank, comm, color, key)));
}

COLLSIM_DEFINE_MPI(Comm_split_type)
(MPI_Comm comm, int split_type, int key, MPI_Info /*info*/, MPI_Comm* result) {
  COLLSIM_SERVE({
    const int node = rank.get_comm().nodes().node_of(rank.get_comm().rank());
    rank.write_value(result,
                     split_comm(rank, comm, split_type == MPI_UNDEFINED ? split_type : node, key));
  });
}

COLLSIM_DEFINE_MPI(Comm_create)(MPI_Comm comm, MPI_Group group, MPI_Comm* result) {
  COLLSIM_SERVE({
    Handles& handles = rank.get_handles();
    rank.write_value(result, create_comm_with_members(rank, handles.get_group(group),
                                                      make_child_context(handles.get_comm(comm))));
  });
}

// Only the group's members make this call, so they count such calls for each group.
COLLSIM_DEFINE_MPI(Comm_create_group)(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* result) {
  COLLSIM_SERVE({
    Handles& handles = rank.get_handles();
    const GroupMembers& members = handles.get_group(group);
    std::uint64_t hash = collsim::mix(handles.get_comm(comm).context, tag);
    for (const collsim::EndpointId member : members) hash = collsim::mix(hash, member);
    const auto context = static_cast<std::uint32_t>(collsim::mix(hash, handles.count_use(hash)));
    rank.write_value(result, create_comm_with_members(rank, members, context));
  });
}

COLLSIM_DEFINE_MPI(Comm_free)(MPI_Comm* comm) {
  COLLSIM_SERVE({
    rank.get_handles().free_comm(rank.read_value(comm));
    rank.write_value(comm, MPI_COMM_NULL);
  });
}

COLLSIM_DEFINE_MPI(Comm_create_keyval)
(MPI_Comm_copy_attr_function* copy_function, MPI_Comm_delete_attr_function* delete_function,
 int* key, void* extra_state) {
  COLLSIM_SERVE(rank.write_value(
      key, rank.get_handles().create_attribute_key({copy_function, delete_function, extra_state})));
}

// Attributes that have the key still need its callbacks.
COLLSIM_DEFINE_MPI(Comm_free_keyval)(int* key) {
  COLLSIM_SERVE(rank.write_value(key, MPI_KEYVAL_INVALID));
}

COLLSIM_DEFINE_MPI(Comm_set_attr)(MPI_Comm comm, int key, void* value) {
  COLLSIM_SERVE(rank.get_handles().set_attribute(comm, key, value));
}

COLLSIM_DEFINE_MPI(Comm_get_attr)(MPI_Comm comm, int key, void* result, int* is_found) {
  COLLSIM_SERVE({
    const std::optional<void*> value = rank.get_handles().find_attribute(comm, key);
    if (value) rank.write_value(static_cast<void**>(result), *value);
    rank.write_value(is_found, value ? 1 : 0);
  });
}

COLLSIM_DEFINE_MPI(Comm_delete_attr)(MPI_Comm comm, int key) {
  COLLSIM_SERVE(rank.get_handles().delete_attribute(comm, key));
}

COLLSIM_DEFINE_MPI(Comm_group)(MPI_Comm comm, MPI_Group* result) {
  COLLSIM_SERVE(
      rank.write_value(result, rank.get_handles().create_group(list_members(rank, comm))));
}

COLLSIM_DEFINE_MPI(Group_size)(MPI_Group group, int* size) {
  COLLSIM_SERVE(
      rank.write_value(size, static_cast<int>(rank.get_handles().get_group(group).size())));
}

COLLSIM_DEFINE_MPI(Group_rank)(MPI_Group group, int* result) {
  COLLSIM_SERVE(rank.write_value(result, find_own_rank(rank, rank.get_handles().get_group(group))));
}

COLLSIM_DEFINE_MPI(Group_incl)(MPI_Group group, int count, const int* ranks, MPI_Group* result) {
  COLLSIM_SERVE(rank.write_value(result, rank.get_handles().create_group(select_members(
                                             rank, group, rank.read_array(ranks, count)))));
}

COLLSIM_DEFINE_MPI(Group_excl)(MPI_Group group, int count, const int* ranks, MPI_Group* result) {
  COLLSIM_SERVE({
    const std::set excluded(std::from_range,
                            select_members(rank, group, rank.read_array(ranks, count)));
    GroupMembers members = rank.get_handles().get_group(group);
    std::erase_if(members, [&](auto member) { return excluded.contains(member); });
    rank.write_value(result, rank.get_handles().create_group(std::move(members)));
  });
}

// NOLINTNEXTLINE(*-avoid-c-arrays): MPI fixes the signature.
COLLSIM_DEFINE_MPI(Group_range_incl)(MPI_Group group, int count, int ranges[][3],
                                     MPI_Group* result) {
  COLLSIM_SERVE({
    const std::vector<int> ranks = expand_rank_ranges(
        rank, rank.read_array(reinterpret_cast<const int*>(ranges), collsim::Count{3} * count));
    rank.write_value(result, rank.get_handles().create_group(select_members(rank, group, ranks)));
  });
}

COLLSIM_DEFINE_MPI(Group_translate_ranks)
(MPI_Group from, int count, const int* ranks, MPI_Group to, int* results) {
  COLLSIM_SERVE({
    const GroupMembers& members = rank.get_handles().get_group(to);
    for (int i = 0; i < count; ++i) {
      int member = rank.read_value(ranks + i);
      if (member != MPI_PROC_NULL)
        member = find_member(members, select_members(rank, from, {&member, 1})[0]);
      rank.write_value(results + i, member);
    }
  });
}

COLLSIM_DEFINE_MPI(Group_free)(MPI_Group* group) {
  COLLSIM_SERVE({
    rank.get_handles().free_group(rank.read_value(group));
    rank.write_value(group, MPI_GROUP_NULL);
  });
}
