// MPI's point-to-point functions, for the running rank.

#include <boost/container/small_vector.hpp>
#include <fmt/format.h>

#include "collsim/importers/c/rank_runtime.hpp"

namespace collsim::importers {
namespace {

/// The arguments of one side of a point-to-point call.
struct MessageArguments {
  const void* address;
  Count count;
  MPI_Datatype type;
  int peer;
  int tag;
};

PointToPointRequest& start_message(RankRuntime& rank, Direction direction,
                                   const MessageArguments& message, MPI_Comm comm) {
  Handles& handles = rank.get_handles();
  return rank.get_messenger().start_transfer(
      direction, handles.get_buffer(message.address, message.count, message.type), message.peer,
      message.tag, handles.get_comm(comm));
}

void write_status(RankRuntime& rank, MPI_Status* status, const PointToPointRequest* request) {
  if (status != MPI_STATUS_IGNORE) rank.write_value(status, Messenger::get_status(request));
}

void transfer_blocking(RankRuntime& rank, Direction direction, const MessageArguments& message,
                       MPI_Comm comm, MPI_Status* status = MPI_STATUS_IGNORE) {
  PointToPointRequest& request = start_message(rank, direction, message, comm);
  rank.get_messenger().wait_one(request);
  write_status(rank, status, &request);
}

void transfer_nonblocking(RankRuntime& rank, Direction direction, const MessageArguments& message,
                          MPI_Comm comm, MPI_Request* handle) {
  rank.write_value(handle, Messenger::get_handle(start_message(rank, direction, message, comm)));
}

void exchange_messages(RankRuntime& rank, const MessageArguments& send,
                       const MessageArguments& receive, MPI_Comm comm, MPI_Status* status) {
  Handles& handles = rank.get_handles();
  // An exchange with oneself is how portable code copies between datatypes.
  if (send.peer == receive.peer && send.tag == receive.tag &&
      send.peer == handles.get_comm(comm).rank) {
    const TypedBuffer from = handles.get_buffer(send.address, send.count, send.type);
    const TypedBuffer to = handles.get_buffer(receive.address, receive.count, receive.type);
    if (from.get_size() == to.get_size()) {
      rank.get_storage().copy(from, to);
      if (status == MPI_STATUS_IGNORE) return;
      rank.write_value(status, {send.peer, send.tag, MPI_SUCCESS, from.get_size()});
      return;
    }
  }
  const std::array requests{&start_message(rank, Direction::receive, receive, comm),
                            &start_message(rank, Direction::send, send, comm)};
  rank.get_messenger().wait_all(requests);
  write_status(rank, status, requests[0]);
}

void exchange_in_place(RankRuntime& rank, const MessageArguments& send, int source, int receive_tag,
                       MPI_Comm comm, MPI_Status* status) {
  Storage& storage = rank.get_storage();
  const TypedBuffer buffer = rank.get_handles().get_buffer(send.address, send.count, send.type);
  const TypedBuffer packed{storage.allocate(buffer.get_size()), buffer.get_size()};
  storage.copy(buffer, packed);
  exchange_messages(rank, {to_pointer(packed.address), packed.count, MPI_BYTE, send.peer, send.tag},
                    {send.address, send.count, send.type, source, receive_tag}, comm, status);
  storage.deallocate(packed.address);
}

using RequestList = boost::container::small_vector<PointToPointRequest*, 4>;

RequestList find_requests(RankRuntime& rank, int count, MPI_Request* handles) {
  RequestList requests;
  requests.reserve(std::max(count, 0));
  for (MPI_Request handle : rank.read_array(handles, count)) {
    requests.push_back(rank.get_messenger().find_request(handle));
  }
  return requests;
}

void wait_for_all(RankRuntime& rank, int count, MPI_Request* handles, MPI_Status* statuses) {
  const RequestList requests = find_requests(rank, count, handles);
  rank.get_messenger().wait_all({requests.data(), requests.size()});
  for (int i = 0; i < count; ++i) rank.get_messenger().reset_handle(handles[i]);
  for (int i = 0; i < count && statuses != MPI_STATUSES_IGNORE; ++i) {
    write_status(rank, statuses + i, requests[i]);
  }
}

/// Returns the index of the request that has been waited for, or MPI_UNDEFINED.
int wait_for_any(RankRuntime& rank, int count, MPI_Request* handles, MPI_Status* status) {
  const RequestList requests = find_requests(rank, count, handles);
  if (std::ranges::count(requests, nullptr) == count) {
    write_status(rank, status, nullptr);
    return MPI_UNDEFINED;
  }
  const std::size_t index = rank.get_messenger().wait_any({requests.data(), requests.size()});
  wait_for_all(rank, 1, handles + index, status);
  return static_cast<int>(index);
}

/// Returns whether waiting for all, or for any, would return at once. Sets `flag`, if any, to that.
bool test_requests(RankRuntime& rank, int count, MPI_Request* handles, bool needs_all,
                   std::optional<int*> flag) {
  int complete_count = 0;
  int incomplete_count = 0;
  for (const PointToPointRequest* request : find_requests(rank, count, handles)) {
    if (request != nullptr) ++(request->is_complete() ? complete_count : incomplete_count);
  }
  const bool is_ready = incomplete_count == 0 || (!needs_all && complete_count > 0);
  if (!is_ready) rank.get_messenger().on_failed_test();
  if (flag) rank.write_value(*flag, is_ready ? 1 : 0);
  return is_ready;
}

/// As MPI_Waitsome, which may complete only one request.
void wait_for_some(RankRuntime& rank, int count, MPI_Request* handles, int* complete_count,
                   int* indices, MPI_Status* statuses) {
  const int index = wait_for_any(rank, count, handles, statuses);
  rank.write_value(complete_count, index == MPI_UNDEFINED ? MPI_UNDEFINED : 1);
  if (index != MPI_UNDEFINED) rank.write_value(indices, index);
}

void create_persistent(RankRuntime& rank, Direction direction, const MessageArguments& message,
                       MPI_Comm comm, MPI_Request* handle) {
  Handles& handles = rank.get_handles();
  rank.write_value(handle,
                   rank.get_messenger().create_persistent(
                       {direction, handles.get_buffer(message.address, message.count, message.type),
                        message.peer, message.tag, handles.get_comm(comm)}));
}

void reduce_locally(RankRuntime& rank, const void* in, void* inout, Count count, MPI_Datatype type,
                    MPI_Op op) {
  const Handles& handles = rank.get_handles();
  const TypedBuffer left = handles.get_buffer(in, count, type);
  const TypedBuffer right = handles.get_buffer(inout, count, type);
  if (left.get_size() == 0) return;
  if (in == inout || (left.is_dense() && left.get_range().overlaps(right.get_range()))) {
    rank.throw_fault(FaultKind::overlapping_operands,
                     "the two buffers of MPI_Reduce_local overlap");
  }
  rank.get_storage().reduce(left, right, handles.get_op(op, left.type));
}

/// The part of a packed buffer that `size` bytes take from `position`, which is advanced.
TypedBuffer advance_packed(RankRuntime& rank, const void* packed, int capacity, int* position,
                           Count size) {
  const Count begin = rank.read_value(position);
  if (begin < 0 || size > capacity - begin) {
    rank.throw_fault(FaultKind::out_of_bounds,
                     fmt::format("{} bytes at position {} exceed the packed buffer's size of {}",
                                 size, begin, capacity));
  }
  rank.write_value(position, static_cast<int>(begin + size));
  return {from_pointer(packed) + begin, size};
}

}  // namespace
}  // namespace collsim::importers

using collsim::Direction;
using collsim::importers::TypedBuffer;

#define COLLSIM_DEFINE_SENDS(suffix, CountType)                                                    \
  COLLSIM_DEFINE_MPI(Send##suffix)                                                                 \
  (const void* buffer, CountType count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {     \
    COLLSIM_SERVE(                                                                                 \
        transfer_blocking(rank, Direction::send, {buffer, count, type, peer, tag}, comm));         \
  }                                                                                                \
  COLLSIM_DEFINE_MPI(Recv##suffix)                                                                 \
  (void* buffer, CountType count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,             \
   MPI_Status* status) {                                                                           \
    COLLSIM_SERVE(transfer_blocking(rank, Direction::receive, {buffer, count, type, peer, tag},    \
                                    comm, status));                                                \
  }                                                                                                \
  COLLSIM_DEFINE_MPI(Isend##suffix)                                                                \
  (const void* buffer, CountType count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,       \
   MPI_Request* request) {                                                                         \
    COLLSIM_SERVE(transfer_nonblocking(rank, Direction::send, {buffer, count, type, peer, tag},    \
                                       comm, request));                                            \
  }                                                                                                \
  COLLSIM_DEFINE_MPI(Irecv##suffix)                                                                \
  (void* buffer, CountType count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,             \
   MPI_Request* request) {                                                                         \
    COLLSIM_SERVE(transfer_nonblocking(rank, Direction::receive, {buffer, count, type, peer, tag}, \
                                       comm, request));                                            \
  }                                                                                                \
  COLLSIM_DEFINE_MPI(Sendrecv##suffix)                                                             \
  (const void* send_buffer, CountType send_count, MPI_Datatype send_type, int destination,         \
   int send_tag, void* receive_buffer, CountType receive_count, MPI_Datatype receive_type,         \
   int source, int receive_tag, MPI_Comm comm, MPI_Status* status) {                               \
    COLLSIM_SERVE(exchange_messages(                                                               \
        rank, {send_buffer, send_count, send_type, destination, send_tag},                         \
        {receive_buffer, receive_count, receive_type, source, receive_tag}, comm, status));        \
  }                                                                                                \
  COLLSIM_DEFINE_MPI(Reduce_local##suffix)                                                         \
  (const void* in, void* inout, CountType count, MPI_Datatype type, MPI_Op op) {                   \
    COLLSIM_SERVE(reduce_locally(rank, in, inout, count, type, op));                               \
  }

COLLSIM_DEFINE_SENDS(, int)
COLLSIM_DEFINE_SENDS(_c, MPI_Count)

// A check never buffers a send, so the synchronous and ready modes add nothing to the standard one.
extern "C" {
#define COLLSIM_ALIAS_MPI(name, target)                                     \
  [[gnu::alias("collsim_PMPI_" #target)]] decltype(PMPI_##name) MPI_##name; \
  [[gnu::alias("collsim_PMPI_" #target)]] decltype(MPI_##name) PMPI_##name
COLLSIM_ALIAS_MPI(Ssend, Send);
COLLSIM_ALIAS_MPI(Rsend, Send);
COLLSIM_ALIAS_MPI(Issend, Isend);
COLLSIM_ALIAS_MPI(Irsend, Isend);
}

COLLSIM_DEFINE_MPI(Sendrecv_replace)
(void* buffer, int count, MPI_Datatype type, int destination, int send_tag, int source,
 int receive_tag, MPI_Comm comm, MPI_Status* status) {
  COLLSIM_SERVE(exchange_in_place(rank, {buffer, count, type, destination, send_tag}, source,
                                  receive_tag, comm, status));
}

COLLSIM_DEFINE_MPI(Wait)(MPI_Request* request, MPI_Status* status) {
  COLLSIM_SERVE(wait_for_all(rank, 1, request, status));
}

COLLSIM_DEFINE_MPI(Waitall)(int count, MPI_Request* requests, MPI_Status* statuses) {
  COLLSIM_SERVE(wait_for_all(rank, count, requests, statuses));
}

COLLSIM_DEFINE_MPI(Waitany)(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  COLLSIM_SERVE(rank.write_value(index, wait_for_any(rank, count, requests, status)));
}

COLLSIM_DEFINE_MPI(Waitsome)
(int count, MPI_Request* requests, int* complete_count, int* indices, MPI_Status* statuses) {
  COLLSIM_SERVE(wait_for_some(rank, count, requests, complete_count, indices, statuses));
}

COLLSIM_DEFINE_MPI(Testsome)
(int count, MPI_Request* requests, int* complete_count, int* indices, MPI_Status* statuses) {
  COLLSIM_SERVE({
    if (test_requests(rank, count, requests, false, std::nullopt)) {
      wait_for_some(rank, count, requests, complete_count, indices, statuses);
    } else {
      rank.write_value(complete_count, 0);
    }
  });
}

COLLSIM_DEFINE_MPI(Send_init)
(const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
 MPI_Request* request) {
  COLLSIM_SERVE(
      create_persistent(rank, Direction::send, {buffer, count, type, peer, tag}, comm, request));
}

COLLSIM_DEFINE_MPI(Recv_init)
(void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
 MPI_Request* request) {
  COLLSIM_SERVE(
      create_persistent(rank, Direction::receive, {buffer, count, type, peer, tag}, comm, request));
}

COLLSIM_DEFINE_MPI(Start)(MPI_Request* request) {
  COLLSIM_SERVE(rank.get_messenger().start_persistent(rank.read_value(request)));
}

COLLSIM_DEFINE_MPI(Startall)(int count, MPI_Request* requests) {
  COLLSIM_SERVE({
    for (MPI_Request handle : rank.read_array(requests, count))
      rank.get_messenger().start_persistent(handle);
  });
}

// NOLINTBEGIN(readability-non-const-parameter): MPI fixes the signatures.
COLLSIM_DEFINE_MPI(Test)(MPI_Request* request, int* flag, MPI_Status* status) {
  COLLSIM_SERVE(if (test_requests(rank, 1, request, true, flag))
                    wait_for_all(rank, 1, request, status));
}

COLLSIM_DEFINE_MPI(Testall)(int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
  COLLSIM_SERVE({
    if (test_requests(rank, count, requests, true, flag))
      wait_for_all(rank, count, requests, statuses);
  });
}

COLLSIM_DEFINE_MPI(Testany)
(int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
  COLLSIM_SERVE({
    const bool is_ready = test_requests(rank, count, requests, false, flag);
    rank.write_value(index, is_ready ? wait_for_any(rank, count, requests, status) : MPI_UNDEFINED);
  });
}
// NOLINTEND(readability-non-const-parameter)

COLLSIM_DEFINE_MPI(Request_free)(MPI_Request* handle) {
  COLLSIM_SERVE({
    if (rank.read_value(handle) == MPI_REQUEST_NULL)
      rank.throw_fault(collsim::FaultKind::misuse, "it frees MPI_REQUEST_NULL");
    rank.get_messenger().free_request(*handle);
    *handle = MPI_REQUEST_NULL;
  });
}

COLLSIM_DEFINE_MPI(Get_count)(const MPI_Status* status, MPI_Datatype type, int* count) {
  COLLSIM_SERVE({
    const MPI_Count size = rank.read_value(status).collsim_byte_count;
    const MPI_Count unit = std::max<MPI_Count>(rank.get_handles().get_type(type).size().value, 1);
    const bool is_defined = size % unit == 0 && std::in_range<int>(size / unit);
    rank.write_value(count, is_defined ? static_cast<int>(size / unit) : MPI_UNDEFINED);
  });
}

COLLSIM_DEFINE_MPI(Pack)
(const void* buffer, int count, MPI_Datatype type, void* packed, int capacity, int* position,
 MPI_Comm /*comm*/) {
  COLLSIM_SERVE({
    const TypedBuffer from = rank.get_handles().get_buffer(buffer, count, type);
    rank.get_storage().copy(from,
                            advance_packed(rank, packed, capacity, position, from.get_size()));
  });
}

COLLSIM_DEFINE_MPI(Unpack)
(const void* packed, int capacity, int* position, void* buffer, int count, MPI_Datatype type,
 MPI_Comm /*comm*/) {
  COLLSIM_SERVE({
    const TypedBuffer to = rank.get_handles().get_buffer(buffer, count, type);
    rank.get_storage().copy(advance_packed(rank, packed, capacity, position, to.get_size()), to);
  });
}
