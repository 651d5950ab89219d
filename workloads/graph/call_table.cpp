#include "collsim/workloads/graph/call_table.hpp"

#include <numeric>

#include "collsim/verify/reference/user_ops.hpp"

namespace collsim::workloads {

CallTable::CallTable(int rank_count) : rank_count_{rank_count} {
  std::vector<Rank> world(rank_count);
  std::ranges::iota(world, 0);
  intern_communicator(std::move(world), 0);
  intern_element_type("byte", "");
}

CommunicatorId CallTable::intern_communicator(std::vector<Rank> members, Count instance,
                                              int second_group_size) {
  const auto id = static_cast<CommunicatorId>(communicators_.size());
  const auto [entry, is_new] =
      communicator_ids_.try_emplace({instance, second_group_size, members}, id);
  if (is_new) communicators_.push_back({std::move(members), second_group_size, id});
  return entry->second;
}

CommunicatorId CallTable::intern_partition(int size, int stride) {
  const auto family = static_cast<CommunicatorId>(communicators_.size());
  const auto [entry, is_new] = partition_families_.try_emplace({size, stride}, family);
  for (int index = 0; is_new && index < rank_count_ / size; ++index) {
    std::vector<Rank> members(size);
    const Rank first = index / stride * size * stride + index % stride;
    for (int member = 0; member < size; ++member) members[member] = first + member * stride;
    communicators_.push_back({.members = std::move(members), .family = family});
  }
  return entry->second;
}

std::pair<CommunicatorId, Rank> CallTable::find_in_partition(int size, int stride, Rank rank) {
  const int index = rank / (size * stride) * stride + rank % stride;
  return {intern_partition(size, stride) + index, rank / stride % size};
}

std::vector<CommunicatorId> CallTable::list_family(CommunicatorId id) const {
  std::vector<CommunicatorId> ids;
  const CommunicatorId family = communicators_[id].family;
  for (CommunicatorId next = family;
       next < communicators_.size() && communicators_[next].family == family; ++next) {
    ids.push_back(next);
  }
  return ids;
}

ElementTypeId CallTable::intern_element_type(std::string_view type, std::string_view op) {
  std::pair key{std::string{type}, std::string{op}};
  if (const auto known = element_type_ids_.find(key); known != element_type_ids_.end()) {
    return known->second;
  }
  ElementType element{parse_datatype(type), op.empty() ? Op{} : verify::parse_op(op)};
  if (!op.empty()) verify::check_op_fits(element.op, element.type);
  const auto id = static_cast<ElementTypeId>(element_types_.size());
  element_types_.push_back(std::move(element));
  element_type_ids_.emplace(std::move(key), id);
  return id;
}

CallId CallTable::intern_call(const CallArguments& arguments) {
  const auto [entry, is_new] = call_ids_.try_emplace(arguments, static_cast<CallId>(calls_.size()));
  if (is_new) calls_.push_back(arguments);
  return entry->second;
}

Bytes CallTable::get_call_size(CallId id) const {
  const CallArguments& call = calls_[id];
  return element_types_[call.element_type].type.size() * call.count;
}

}  // namespace collsim::workloads
