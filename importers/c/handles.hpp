#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "collsim/core/comm.hpp"
#include "collsim/core/virtual_topology.hpp"
#include "collsim/importers/c/call_stack.hpp"
#include "collsim/importers/c/include/mpi.h"
#include "collsim/importers/c/prefetch.hpp"
#include "collsim/importers/c/storage.hpp"

namespace collsim::importers {

struct Communicator {
  Group group;
  Rank rank = 0;
  std::uint32_t context = 0;
  std::uint32_t child_count = 0;  ///< Makes the contexts of its duplicates and splits differ.
  std::shared_ptr<const std::vector<EndpointId>> members;  ///< Owns the group's table, if any.
  std::shared_ptr<const ProcessGrid> grid;                 ///< Of a Cartesian topology.
  bool has_call_graph = false;  ///< Whether its topology is the graph of the running call.
};

/// The members of an MPI_Group, in its order.
using GroupMembers = std::vector<EndpointId>;

/// The result of MPI_Comm_create_keyval.
struct AttributeKey {
  MPI_Comm_copy_attr_function* copy_function = nullptr;
  MPI_Comm_delete_attr_function* delete_function = nullptr;
  void* extra_state = nullptr;
};

/// The communicators, datatypes and ops behind one rank's MPI handles. Those that the algorithm
/// creates outlive the call on real MPI, where a static variable may keep them.
/// The lookups throw a Fault for an invalid handle.
class Handles {
 public:
  Handles(const Comm& comm, const CallStack& call_stack);
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles();

  MPI_Comm get_call_comm() const { return call_comm_handle_; }
  MPI_Op get_call_op() const;
  /// A handle for a datatype argument of the call.
  MPI_Datatype add_call_type(const Datatype& type);
  void set_reduced_type(const Datatype& type) { reduced_type_ = type; }

  /// MPI_COMM_WORLD is accepted only if `is_query`.
  Communicator& get_comm(MPI_Comm handle, bool is_query = false);
  Datatype get_type(MPI_Datatype handle, bool must_be_committed = false) const;
  TypedBuffer get_buffer(const void* address, Count count, MPI_Datatype type) const;
  LocalOp get_op(MPI_Op handle, const Datatype& type) const;
  bool is_commutative(MPI_Op handle) const;

  MPI_Comm create_comm(const Communicator& communicator);
  MPI_Datatype create_type(const Datatype& type);
  void commit_type(MPI_Datatype handle) const;
  void free_comm(MPI_Comm handle);
  void free_type(MPI_Datatype handle);
  MPI_Group create_group(GroupMembers members);
  const GroupMembers& get_group(MPI_Group handle) const;
  void free_group(MPI_Group handle) const;
  /// Returns how often this has been called with `key` before.
  std::uint32_t count_use(std::uint64_t key) { return use_counts_[key]++; }

  int create_attribute_key(const AttributeKey& key);
  /// Deletes any earlier value.
  void set_attribute(MPI_Comm comm, int key, void* value);
  std::optional<void*> find_attribute(MPI_Comm comm, int key);
  void delete_attribute(MPI_Comm comm, int key);
  void delete_attributes(MPI_Comm comm);
  /// The next call may be on another communicator, so no attribute outlasts this one.
  void delete_all_attributes();
  void copy_attributes(MPI_Comm from, MPI_Comm to);
  /// The values that were deleted with no callback, which could have freed what they point to.
  std::span<const Address> get_retained_attributes() const { return retained_attributes_; }

  [[gnu::always_inline]] void prefetch_state() const {
    prefetch_members(keeps_objects_, reduced_type_);
  }
  /// Throws a Fault for an object that is neither freed nor among `retained_handles`.
  void check_leaks(const std::set<Address>& retained_handles) const;

 private:
  [[noreturn]] void throw_misuse(const std::string& message) const;
  const AttributeKey& get_attribute_key(int key) const;

  const CallStack& call_stack_;
  const CallContext& context_;
  bool keeps_objects_;
  MPI_Comm call_comm_handle_;
  Communicator call_comm_;
  std::unique_ptr<Communicator> self_comm_;  ///< Created at its first use.
  Datatype reduced_type_;
  std::vector<Datatype> call_types_;
  std::vector<Address> created_handles_;
  std::map<std::pair<MPI_Comm, int>, void*> attributes_;
  std::vector<Address> retained_attributes_;
  std::map<std::uint64_t, std::uint32_t> use_counts_;
};

}  // namespace collsim::importers
