#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "collsim/importers/c/fiber.hpp"
#include "collsim/importers/c/handles.hpp"

namespace collsim::importers {

struct PointToPointRequest : PendingMessage {
  Transfer* transfer = nullptr;  ///< Null if the peer is MPI_PROC_NULL.
  PointToPointRequest* next_free = nullptr;
  std::unique_ptr<Communicator> communicator;  ///< Of a receive from MPI_ANY_SOURCE.
  int peer = 0;
  std::uint32_t index = 0;
  std::uint32_t generation = 0;  ///< Part of its handle, so that a stale handle is recognised.
  bool is_active = false;

  bool is_complete() const { return transfer == nullptr || transfer->is_complete; }
};

/// The arguments of MPI_Send_init or MPI_Recv_init.
struct PersistentTransfer {
  Direction direction = Direction::send;
  TypedBuffer buffer;
  int peer = 0;
  int tag = 0;
  Communicator communicator;
  MPI_Request started_request = MPI_REQUEST_NULL;
};

/// One rank's point-to-point messages. The methods that wait suspend the fiber.
class Messenger {
 public:
  using Requests = std::span<PointToPointRequest* const>;

  Messenger(Endpoint& endpoint, Storage& storage, Fiber& fiber, const CallStack& call_stack)
      : endpoint_{endpoint}, storage_{storage}, fiber_{fiber}, call_stack_{call_stack} {}

  PointToPointRequest& start_transfer(Direction direction, const TypedBuffer& buffer, int peer,
                                      int tag, const Communicator& communicator);
  /// Null entries are skipped. The statuses can be read until the next transfer is started.
  void wait_all(Requests requests);
  void wait_one(PointToPointRequest& request) { wait_all(std::array{&request}); }
  /// Returns the index of a complete request, which is still to be waited for. One must not be
  /// null.
  std::size_t wait_any(Requests requests);
  /// A test has found nothing complete. If the algorithm does nothing else, this waits.
  void on_failed_test();
  /// An active request is waited for at the end of the call.
  void free_request(MPI_Request handle);
  MPI_Request create_persistent(PersistentTransfer transfer);
  void start_persistent(MPI_Request handle);
  /// Throws a Fault if a request has not been waited for.
  void finish_call();

  static MPI_Request get_handle(const PointToPointRequest& request);
  /// Null for MPI_REQUEST_NULL, and for a persistent request that is inactive.
  PointToPointRequest* find_request(MPI_Request handle);
  /// Updates the handle of a request that has been waited for.
  void reset_handle(MPI_Request& handle);
  static MPI_Status get_status(const PointToPointRequest* request);
  [[gnu::always_inline]] void prefetch_state() const {
    prefetch_members(is_polling_, detached_requests_);
  }

 private:
  void check_envelope(Direction direction, int peer, int tag,
                      const Communicator& communicator) const;
  PointToPointRequest& get_request(std::uint32_t index) {
    return index < first_requests_.size() ? first_requests_[index]
                                          : *later_requests_[index - first_requests_.size()];
  }
  /// Null if `handle` is not that of a persistent request.
  PersistentTransfer* find_persistent(MPI_Request handle);
  PointToPointRequest& acquire_request();
  void retire_request(PointToPointRequest& request);
  void suspend_until_any(Requests requests);
  std::uint64_t draw_choice();

  Endpoint& endpoint_;
  Storage& storage_;
  Fiber& fiber_;
  const CallStack& call_stack_;
  bool is_polling_ = false;
  std::array<PointToPointRequest, 2> first_requests_;  ///< Enough for most algorithms.
  std::vector<std::unique_ptr<PointToPointRequest>> later_requests_;
  std::uint32_t request_count_ = 0;
  PointToPointRequest* first_free_request_ = nullptr;
  std::size_t failed_test_count_ = 0;
  std::vector<PointToPointRequest*> detached_requests_;
  std::uint64_t choice_count_ = 0;
  std::vector<std::optional<PersistentTransfer>> persistent_transfers_;  ///< Empty once freed.
};

}  // namespace collsim::importers
