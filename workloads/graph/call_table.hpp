#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "collsim/core/collective.hpp"
#include "collsim/core/datatype/datatype.hpp"
#include "collsim/core/op/op.hpp"
#include "collsim/core/virtual_topology.hpp"
#include "collsim/workloads/graph/operation.hpp"

namespace collsim::workloads {

struct Communicator {
  /// World ranks: the first group's, then an inter-communicator's second group's.
  std::vector<Rank> members;
  int second_group_size = 0;
  /// Communicators that make the same calls at the same time share a family, which is the id of
  /// the first of them.
  CommunicatorId family = 0;
};

struct ElementType {
  Datatype type;
  Op op;  ///< Null unless the elements are reduced.
};
using ElementTypeId = std::uint32_t;

/// A collective's arguments as one rank passes them, but for the counts of a v-form.
struct CallArguments {
  static constexpr Rank unknown_root = -1;

  Collective collective = Collective::barrier;
  Rank root = 0;    ///< An index among the members.
  Count count = 0;  ///< As CollectiveSpec::count.
  ElementTypeId element_type = 0;
  bool in_place = false;
  VirtualTopology::Pointer topology;  ///< Of a neighbourhood collective.

  auto operator<=>(const CallArguments&) const = default;
};

/// Interns what a workload's operations refer to. Returned references stay valid.
class CallTable {
 public:
  static constexpr ElementTypeId byte_elements = 0;

  explicit CallTable(int rank_count);

  /// `instance` distinguishes communicators that have the same members.
  CommunicatorId intern_communicator(std::vector<Rank> members, Count instance,
                                     int second_group_size = 0);
  /// Partitions the ranks into a family of communicators of `size` ranks that are `stride` apart.
  /// `size * stride` must divide the rank count. Returns the family, which is never the world's.
  CommunicatorId intern_partition(int size, int stride);
  /// The communicator of `rank` in such a family, and its index among the members.
  std::pair<CommunicatorId, Rank> find_in_partition(int size, int stride, Rank rank);
  /// `op` is empty unless the elements are reduced. Throws InputError.
  ElementTypeId intern_element_type(std::string_view type, std::string_view op);
  CallId intern_call(const CallArguments& arguments);

  const Communicator& get_communicator(CommunicatorId id) const { return communicators_[id]; }
  std::vector<CommunicatorId> list_family(CommunicatorId id) const;
  const ElementType& get_element_type(ElementTypeId id) const { return element_types_[id]; }
  const CallArguments& get_call(CallId id) const { return calls_[id]; }
  /// Of the whole vector or of one block, as the key `size` counts it.
  Bytes get_call_size(CallId id) const;

 private:
  int rank_count_;
  std::deque<Communicator> communicators_;
  std::map<std::tuple<Count, int, std::vector<Rank>>, CommunicatorId> communicator_ids_;
  std::map<std::pair<int, int>, CommunicatorId> partition_families_;
  std::deque<ElementType> element_types_;
  std::map<std::pair<std::string, std::string>, ElementTypeId> element_type_ids_;
  std::deque<CallArguments> calls_;
  std::map<CallArguments, CallId> call_ids_;
};

}  // namespace collsim::workloads
