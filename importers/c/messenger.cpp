#include "collsim/importers/c/messenger.hpp"

#include <fmt/format.h>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::importers {
namespace {

/// Other handles have a generation in their upper half.
constexpr Address first_persistent_handle = Address{1} << 31;

}  // namespace

void Messenger::check_envelope(Direction direction, int peer, int tag,
                               const Communicator& communicator) const {
  const bool is_receive = direction == Direction::receive;
  if ((peer < 0 || peer >= communicator.group.size) && (!is_receive || peer != MPI_ANY_SOURCE)) {
    throw Fault{
        FaultKind::bad_peer,
        fmt::format("the {} {} is not a rank from 0 to {}", is_receive ? "source" : "destination",
                    peer, communicator.group.size - 1),
        call_stack_.get_location()};
  }
  if (tag < 0 && (!is_receive || tag != MPI_ANY_TAG)) {
    throw Fault{FaultKind::misuse, fmt::format("the tag {} is negative", tag),
                call_stack_.get_location()};
  }
}

PointToPointRequest& Messenger::acquire_request() {
  if (first_free_request_ == nullptr) {
    if (request_count_ >= first_requests_.size()) {
      later_requests_.push_back(std::make_unique<PointToPointRequest>());
    }
    first_free_request_ = &get_request(request_count_);
    first_free_request_->index = request_count_++;
  }
  PointToPointRequest& request = *first_free_request_;
  first_free_request_ = request.next_free;
  request.is_active = true;
  request.is_staged = false;
  request.transfer = nullptr;
  request.slice = {};
  return request;
}

std::uint64_t Messenger::draw_choice() {
  endpoint_.on_arbitrary_choice(call_stack_.get_location());
  const CallContext& context = endpoint_.context();
  if (context.checked_calls == nullptr) return 0;
  // Cases have few distinct seeds, so the count and the root vary the choice too.
  const CollectiveSpec& spec = context.checked_calls->spec();
  return mix(mix(context.seed, ++choice_count_), mix(spec.count, spec.root)) | 1;
}

PointToPointRequest& Messenger::start_transfer(Direction direction, const TypedBuffer& buffer,
                                               int peer, int tag,
                                               const Communicator& communicator) {
  failed_test_count_ = 0;
  PointToPointRequest& request = acquire_request();
  request.direction = direction;
  request.where = call_stack_.get_location();
  request.peer = peer;
  if (peer == MPI_PROC_NULL) return request;

  check_envelope(direction, peer, tag, communicator);
  endpoint_.count_step(request.where);
  const bool has_any_source = peer == MPI_ANY_SOURCE;
  request.buffer = buffer;
  request.envelope = {.context = communicator.context,
                      .tag = tag,
                      .has_any_tag = tag == MPI_ANY_TAG,
                      .has_any_source = has_any_source,
                      .choice_seed = has_any_source ? draw_choice() : 0,
                      .size = Bytes{buffer.get_size()}};
  if (has_any_source) request.communicator = std::make_unique<Communicator>(communicator);
  storage_.begin_transfer(request);
  request.transfer =
      &endpoint_.post({.slice = request.slice,
                       .where = request.where,
                       .envelope = &request.envelope,
                       .peer = communicator.group[has_any_source ? communicator.rank : peer],
                       .branch_id = endpoint_.current_stack().branch_id,
                       .direction = direction});
  return request;
}

void Messenger::retire_request(PointToPointRequest& request) {
  if (request.transfer != nullptr) {
    // The executor has cut a receive's slice to its message, but observers know it as posted.
    request.transfer->slice = request.slice;
    endpoint_.release(*request.transfer);
    storage_.end_transfer(request);
  }
  request.envelope.attachment.reset();
  request.next_free = std::exchange(first_free_request_, &request);
}

void Messenger::wait_all(Requests requests) {
  failed_test_count_ = 0;
  CoroutineStack& stack = endpoint_.current_stack();
  for (PointToPointRequest* request : requests) {
    if (request == nullptr) continue;
    if (!std::exchange(request->is_active, false)) {
      throw Fault{FaultKind::misuse, "a request is waited for twice", call_stack_.get_location()};
    }
    ++request->generation;
    if (request->is_complete()) continue;
    request->transfer->waiter = &stack;
    ++stack.awaited;
  }
  if (stack.awaited > 0) fiber_.suspend();

  // The algorithm may have learnt from this message that a detached one has been delivered.
  std::erase_if(detached_requests_, [this](PointToPointRequest* request) {
    if (!request->is_complete()) return false;
    retire_request(*request);
    return true;
  });
  for (PointToPointRequest* request : requests) {
    if (request != nullptr) retire_request(*request);
  }
}

void Messenger::suspend_until_any(Requests requests) {
  CoroutineStack& stack = endpoint_.current_stack();
  const auto set_waiter = [&](CoroutineStack* waiter) {
    stack.waits_for_any = waiter != nullptr;
    for (PointToPointRequest* request : requests) {
      if (request != nullptr) request->transfer->waiter = waiter;
    }
  };
  set_waiter(&stack);
  stack.awaited = 1;
  fiber_.suspend();
  set_waiter(nullptr);
}

std::size_t Messenger::wait_any(Requests requests) {
  const auto is_complete = [](const auto* request) {
    return request != nullptr && request->is_complete();
  };
  if (std::ranges::none_of(requests, is_complete)) suspend_until_any(requests);
  const bool has_choice = std::ranges::count(requests, nullptr) + 1 < std::ssize(requests);
  std::size_t index = has_choice ? draw_choice() / 2 % requests.size() : 0;
  while (!is_complete(requests[index])) index = (index + 1) % requests.size();
  return index;
}

void Messenger::on_failed_test() {
  endpoint_.on_arbitrary_choice(call_stack_.get_location());
  // A bounded number of tests between other work must not block, so the first limit is high.
  const std::size_t limit = (is_polling_ ? 4 : 4096) + 2 * std::size_t{request_count_};
  if (++failed_test_count_ < limit) return;
  is_polling_ = true;
  failed_test_count_ = 0;
  std::vector<PointToPointRequest*> incomplete_requests;
  for (std::uint32_t index = 0; index < request_count_; ++index) {
    PointToPointRequest& request = get_request(index);
    if (request.is_active && !request.is_complete()) incomplete_requests.push_back(&request);
  }
  suspend_until_any(incomplete_requests);
}

void Messenger::free_request(MPI_Request handle) {
  if (PointToPointRequest* request = find_request(handle)) {
    request->is_active = false;
    ++request->generation;
    detached_requests_.push_back(request);
  }
  if (find_persistent(handle) != nullptr) {
    persistent_transfers_[from_pointer(handle) - first_persistent_handle].reset();
  }
}

MPI_Request Messenger::create_persistent(PersistentTransfer transfer) {
  persistent_transfers_.emplace_back(std::move(transfer));
  return reinterpret_cast<MPI_Request>(
      to_pointer(first_persistent_handle + std::ssize(persistent_transfers_) - 1));
}

PersistentTransfer* Messenger::find_persistent(MPI_Request handle) {
  const auto index = static_cast<std::size_t>(from_pointer(handle)) - first_persistent_handle;
  if (index >= persistent_transfers_.size()) return nullptr;
  std::optional<PersistentTransfer>& transfer = persistent_transfers_[index];
  return transfer ? &*transfer : nullptr;
}

void Messenger::start_persistent(MPI_Request handle) {
  PersistentTransfer* transfer = find_persistent(handle);
  if (transfer == nullptr || transfer->started_request != MPI_REQUEST_NULL) {
    throw Fault{FaultKind::misuse, "it starts a request that is active, freed or not persistent",
                call_stack_.get_location()};
  }
  transfer->started_request =
      get_handle(start_transfer(transfer->direction, transfer->buffer, transfer->peer,
                                transfer->tag, transfer->communicator));
}

void Messenger::finish_call() {
  for (std::uint32_t index = 0; index < request_count_; ++index) {
    const PointToPointRequest* request = &get_request(index);
    if (!request->is_active || request->transfer == nullptr) continue;
    throw Fault{FaultKind::leftover_request,
                fmt::format("the request of this {} is never waited for",
                            request->direction == Direction::send ? "send" : "receive"),
                request->where};
  }
  if (detached_requests_.empty()) return;
  for (PointToPointRequest* request : detached_requests_) request->is_active = true;
  wait_all(std::exchange(detached_requests_, {}));
}

MPI_Request Messenger::get_handle(const PointToPointRequest& request) {
  return reinterpret_cast<MPI_Request>(
      to_pointer(Address{request.generation} << 32 | (request.index + 1)));
}

PointToPointRequest* Messenger::find_request(MPI_Request handle) {
  if (const PersistentTransfer* transfer = find_persistent(handle))
    handle = transfer->started_request;
  if (handle == MPI_REQUEST_NULL) return nullptr;
  const std::uint32_t index = static_cast<std::uint32_t>(from_pointer(handle)) - 1;
  if (index >= request_count_ || !get_request(index).is_active ||
      get_handle(get_request(index)) != handle) {
    throw Fault{FaultKind::misuse, "a request is uninitialised, or has already been waited for",
                call_stack_.get_location()};
  }
  return &get_request(index);
}

void Messenger::reset_handle(MPI_Request& handle) {
  PersistentTransfer* transfer = find_persistent(handle);
  (transfer != nullptr ? transfer->started_request : handle) = MPI_REQUEST_NULL;
}

MPI_Status Messenger::get_status(const PointToPointRequest* request) {
  if (request == nullptr) return {MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_SUCCESS, 0};
  if (request->peer == MPI_PROC_NULL) return {MPI_PROC_NULL, MPI_ANY_TAG, MPI_SUCCESS, 0};
  Rank source = request->peer;
  if (source == MPI_ANY_SOURCE) {
    const Group& group = request->communicator->group;
    const EndpointId sender = request->envelope.source;
    source = sender < group.size && group[sender] == sender ? sender : 0;
    while (source + 1 < group.size && group[source] != sender) ++source;
  }
  return {source, request->envelope.tag, MPI_SUCCESS, request->envelope.size.value};
}

}  // namespace collsim::importers
