#include "collsim/importers/c/handles.hpp"

#include <mutex>
#include <unordered_map>
#include <variant>

#include <fmt/format.h>

#include "collsim/support/mix.hpp"

namespace collsim::importers {
namespace {

constexpr Address user_op_handle = 32;
constexpr Address first_call_type_handle = 32;
constexpr Address first_created_handle = Address{0x5c} << 32;

template <class Handle>
Handle to_handle(Address value) {
  return reinterpret_cast<Handle>(to_pointer(value));
}

/// On real MPI static variables last, and code may cache its state for one communicator handle. The
/// drop-in has one NodeMap for each of the program's communicators.
MPI_Comm make_call_comm_handle(const Comm& comm) {
  constexpr Address simulated_handle = 3;
  if (!comm.endpoint().has_real_payload()) return to_handle<MPI_Comm>(simulated_handle);
  const std::uint64_t hash =
      mix(from_pointer(comm.endpoint().context().nodes), mix(comm.size(), comm.rank()));
  // No other handle is negative.
  return to_handle<MPI_Comm>(static_cast<Address>(hash | std::uint64_t{1} << 63));
}

struct CreatedObject {
  std::variant<Datatype, Communicator, GroupMembers, AttributeKey> value;
  Location created_at;
  bool is_committed = false;
};

/// Handles are never reused, so that a stale one is recognised.
class ObjectTable {
 public:
  Address add_object(CreatedObject object) {
    const std::scoped_lock lock{mutex_};
    objects_.emplace(next_handle_, std::move(object));
    return next_handle_++;
  }
  CreatedObject* find_object(Address handle) {
    const std::scoped_lock lock{mutex_};
    const auto entry = objects_.find(handle);
    return entry != objects_.end() ? &entry->second : nullptr;
  }
  void remove_object(Address handle) {
    const std::scoped_lock lock{mutex_};
    objects_.erase(handle);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<Address, CreatedObject> objects_;
  Address next_handle_ = first_created_handle;
};

/// An attribute key is an int: its handle less this. Lower values are predefined.
constexpr Address attribute_key_offset = first_created_handle - 16;

ObjectTable& get_object_table() {
  static ObjectTable& table = *new ObjectTable;
  return table;
}

}  // namespace

Handles::Handles(const Comm& comm, const CallStack& call_stack)
    : call_stack_{call_stack},
      context_{comm.endpoint().context()},
      keeps_objects_{comm.endpoint().has_real_payload()},
      call_comm_handle_{make_call_comm_handle(comm)},
      call_comm_{comm.membership().local, comm.rank()} {}

Handles::~Handles() {
  if (keeps_objects_) return;
  for (const Address handle : created_handles_) get_object_table().remove_object(handle);
}

void Handles::throw_misuse(const std::string& message) const {
  throw Fault{FaultKind::misuse, message, call_stack_.get_location()};
}

MPI_Op Handles::get_call_op() const {
  return to_handle<MPI_Op>(context_.op ? std::to_underlying(*context_.op) + 1 : user_op_handle);
}

MPI_Datatype Handles::add_call_type(const Datatype& type) {
  if (type.is_null()) return MPI_DATATYPE_NULL;
  if (type.is_predefined()) {
    return to_handle<MPI_Datatype>(std::to_underlying(*type.uniform_primitive()) + 1);
  }
  auto known =
      std::ranges::find_if(call_types_, [&](const Datatype& other) { return other.is(type); });
  if (known == call_types_.end()) known = call_types_.insert(known, type);
  return to_handle<MPI_Datatype>(first_call_type_handle + (known - call_types_.begin()));
}

Communicator& Handles::get_comm(MPI_Comm handle, bool is_query) {
  if (handle == get_call_comm() || (is_query && handle == MPI_COMM_WORLD)) return call_comm_;
  if (handle == MPI_COMM_SELF) {
    if (!self_comm_)
      self_comm_ = std::make_unique<Communicator>(call_comm_.group.part(call_comm_.rank, 1), 0, 1);
    return *self_comm_;
  }
  if (handle == MPI_COMM_WORLD) {
    throw_misuse("it communicates on MPI_COMM_WORLD; use the communicator of the call");
  }
  CreatedObject* object = get_object_table().find_object(from_pointer(handle));
  auto* communicator = object != nullptr ? std::get_if<Communicator>(&object->value) : nullptr;
  if (communicator == nullptr) throw_misuse("the communicator is null, freed or uninitialised");
  return *communicator;
}

Datatype Handles::get_type(MPI_Datatype handle, bool must_be_committed) const {
  const Address value = from_pointer(handle);
  if (value > 0 && std::cmp_less_equal(value, primitive_count)) {
    return Datatype{static_cast<Primitive>(value - 1)};
  }
  if (const Address index = value - first_call_type_handle;
      index >= 0 && index < std::ssize(call_types_)) {
    return call_types_[index];
  }
  if (handle == MPI_DATATYPE_NULL) {
    throw_misuse(
        "the datatype is MPI_DATATYPE_NULL; an argument that MPI ignores on this rank, or "
        "with MPI_IN_PLACE, may be null");
  }
  const CreatedObject* object = get_object_table().find_object(value);
  const auto* type = object != nullptr ? std::get_if<Datatype>(&object->value) : nullptr;
  if (type == nullptr) throw_misuse("the datatype is freed or uninitialised");
  if (must_be_committed && !object->is_committed) throw_misuse("the datatype is not committed");
  return *type;
}

TypedBuffer Handles::get_buffer(const void* address, Count count, MPI_Datatype type) const {
  TypedBuffer buffer{from_pointer(address), count, get_type(type, true)};
  if (Count size = 0; count < 0 || __builtin_mul_overflow(count, buffer.type.size().value, &size)) {
    throw Fault{FaultKind::out_of_bounds,
                fmt::format("the count {} is {}", count, count < 0 ? "negative" : "too large"),
                call_stack_.get_location()};
  }
  return buffer;
}

LocalOp Handles::get_op(MPI_Op handle, const Datatype& type) const {
  const Address value = from_pointer(handle);
  LocalOp op;
  if (value > 0 && std::cmp_less_equal(value, predefined_op_count)) {
    op.predefined = static_cast<PredefinedOp>(value - 1);
  } else if (handle != get_call_op()) {
    throw_misuse("the op is null or uninitialised");
  }
  if (handle != get_call_op() || reduced_type_.is_null()) return op;
  op.is_call_reduction = type.is(reduced_type_) ||
                         (type.uniform_primitive() == reduced_type_.uniform_primitive() &&
                          type.size().value % std::max<Count>(reduced_type_.size().value, 1) == 0);
  return op;
}

bool Handles::is_commutative(MPI_Op handle) const {
  return get_op(handle, Datatype{Primitive::byte}).predefined || context_.op_commutes;
}

MPI_Comm Handles::create_comm(const Communicator& communicator) {
  return to_handle<MPI_Comm>(created_handles_.emplace_back(
      get_object_table().add_object({communicator, call_stack_.get_location()})));
}

MPI_Datatype Handles::create_type(const Datatype& type) {
  return to_handle<MPI_Datatype>(created_handles_.emplace_back(
      get_object_table().add_object({type, call_stack_.get_location()})));
}

void Handles::commit_type(MPI_Datatype handle) const {
  get_type(handle);
  if (CreatedObject* object = get_object_table().find_object(from_pointer(handle))) {
    object->is_committed = true;
  }
}

void Handles::free_comm(MPI_Comm handle) {
  get_comm(handle);
  if (from_pointer(handle) < first_created_handle)
    throw_misuse("it frees the caller's communicator");
  delete_attributes(handle);
  get_object_table().remove_object(from_pointer(handle));
}

void Handles::free_type(MPI_Datatype handle) {
  get_type(handle);
  if (from_pointer(handle) < first_created_handle) {
    throw_misuse("it frees a datatype that is predefined or the caller's");
  }
  get_object_table().remove_object(from_pointer(handle));
}

MPI_Group Handles::create_group(GroupMembers members) {
  if (members.empty()) return MPI_GROUP_EMPTY;
  return to_handle<MPI_Group>(created_handles_.emplace_back(
      get_object_table().add_object({std::move(members), call_stack_.get_location()})));
}

const GroupMembers& Handles::get_group(MPI_Group handle) const {
  static const GroupMembers empty_group;
  if (handle == MPI_GROUP_EMPTY) return empty_group;
  const CreatedObject* object = get_object_table().find_object(from_pointer(handle));
  const auto* members = object != nullptr ? std::get_if<GroupMembers>(&object->value) : nullptr;
  if (members == nullptr) throw_misuse("the group is null, freed or uninitialised");
  return *members;
}

void Handles::free_group(MPI_Group handle) const {
  get_group(handle);
  get_object_table().remove_object(from_pointer(handle));
}

int Handles::create_attribute_key(const AttributeKey& key) {
  return static_cast<int>(created_handles_.emplace_back(get_object_table().add_object({key})) -
                          attribute_key_offset);
}

const AttributeKey& Handles::get_attribute_key(int key) const {
  const CreatedObject* object = get_object_table().find_object(attribute_key_offset + key);
  const auto* found = object != nullptr ? std::get_if<AttributeKey>(&object->value) : nullptr;
  if (found == nullptr) throw_misuse(fmt::format("the attribute key {} is invalid", key));
  return *found;
}

void Handles::set_attribute(MPI_Comm comm, int key, void* value) {
  delete_attribute(comm, key);
  attributes_[{comm, key}] = value;
}

std::optional<void*> Handles::find_attribute(MPI_Comm comm, int key) {
  // The lowest bound that MPI allows.
  static int max_tag = 32767;
  get_comm(comm, true);
  if (key == MPI_TAG_UB) return &max_tag;
  get_attribute_key(key);
  const auto attribute = attributes_.find({comm, key});
  return attribute != attributes_.end() ? std::optional{attribute->second} : std::nullopt;
}

void Handles::delete_attribute(MPI_Comm comm, int key) {
  get_comm(comm, true);
  const AttributeKey callbacks = get_attribute_key(key);
  const auto node = attributes_.extract({comm, key});
  if (node.empty()) return;
  if (callbacks.delete_function == nullptr) {
    retained_attributes_.push_back(from_pointer(node.mapped()));
  } else {
    callbacks.delete_function(comm, key, node.mapped(), callbacks.extra_state);
  }
}

void Handles::delete_attributes(MPI_Comm comm) {
  while (true) {
    const auto attribute = attributes_.lower_bound({comm, 0});
    if (attribute == attributes_.end() || attribute->first.first != comm) return;
    delete_attribute(comm, attribute->first.second);
  }
}

void Handles::delete_all_attributes() {
  while (!attributes_.empty()) delete_attributes(attributes_.begin()->first.first);
}

void Handles::copy_attributes(MPI_Comm from, MPI_Comm to) {
  // A callback may change the attributes.
  for (const auto& [owner, value] : auto{attributes_}) {
    const AttributeKey callbacks = get_attribute_key(owner.second);
    if (owner.first != from || callbacks.copy_function == nullptr) continue;
    void* copy = nullptr;
    int is_copied = 0;
    callbacks.copy_function(from, owner.second, callbacks.extra_state, value,
                            static_cast<void*>(&copy), &is_copied);
    if (is_copied != 0) attributes_[{to, owner.second}] = copy;
  }
}

void Handles::check_leaks(const std::set<Address>& retained_handles) const {
  constexpr std::array names{"datatype", "communicator", "group"};
  for (const Address handle : created_handles_) {
    const CreatedObject* object = get_object_table().find_object(handle);
    if (object == nullptr || retained_handles.contains(handle) ||
        std::holds_alternative<AttributeKey>(object->value)) {
      continue;
    }
    throw Fault{FaultKind::leaked_allocation,
                fmt::format("a {} is never freed", names.at(object->value.index())),
                object->created_at};
  }
}

}  // namespace collsim::importers
