#pragma once

#include <cstdint>
#include <deque>

#include "collsim/core/fault.hpp"
#include "collsim/core/group.hpp"
#include "collsim/core/slice.hpp"
#include "collsim/core/task.hpp"

namespace collsim {

struct TaggedEnvelope;

enum class Direction : std::uint8_t { send, receive };

/// What an algorithm asks for when it sends or receives.
/// Messages match first in, first out for each call, branch, source and destination.
struct TransferDescriptor {
  Slice slice;
  Location where;
  Count integer = 0;  ///< A control message's value. The executor sets it on a receive.
  TaggedEnvelope* envelope = nullptr;  ///< Set for a message that matches by MPI tag.
  EndpointId peer = 0;
  BranchId branch_id = main_branch_id;
  Direction direction = Direction::send;
  bool is_control = false;  ///< It carries `integer`, and its slice is empty.

  Bytes size() const { return is_control ? Bytes{sizeof integer} : slice.bytes(); }
};

/// A send or receive, from when it is posted until it has been waited for.
/// An executor derives its own record from this.
struct Transfer : TransferDescriptor {
  CoroutineStack* waiter = nullptr;
  Transfer* next = nullptr;  ///< In a wait, a list of requests or the free list.
  /// Changes when the request is used, which makes copies of it stale.
  std::uint32_t generation = 0;
  bool is_complete = false;
  bool is_open = false;
};

/// Recycles an executor's records. They never move, so a stale request is safe to look at.
template <class Record>
class TransferPool {
 public:
  Record& open(const TransferDescriptor& descriptor) {
    Record& record = spare_ != nullptr ? static_cast<Record&>(*std::exchange(spare_, spare_->next))
                                       : records_.emplace_back();
    static_cast<TransferDescriptor&>(record) = descriptor;
    record.waiter = nullptr;
    record.next = nullptr;
    record.is_complete = false;
    record.is_open = true;
    ++open_count_;
    return record;
  }

  void close(Transfer& transfer) {
    transfer.is_open = false;
    transfer.next = std::exchange(spare_, &transfer);
    --open_count_;
  }

  Count open_count() const { return open_count_; }

  template <class Visitor>
  void for_each_open(Visitor visit) {
    for (Record& record : records_) {
      if (record.is_open) visit(record);
    }
  }

 private:
  std::deque<Record> records_;
  Transfer* spare_ = nullptr;
  Count open_count_ = 0;
};

}  // namespace collsim
