#pragma once

#include <map>
#include <unordered_map>

#include "collsim/importers/c/address_space.hpp"
#include "collsim/importers/c/storage.hpp"

namespace collsim::importers {

/// Finds accesses to the buffers of messages that have not been waited for.
///
/// MPI libraries post receives that are longer than their messages, and that overlap other buffers.
/// So an access to a receive's buffer is a fault only if the message turns out to reach that byte.
class InFlightRanges {
 public:
  bool is_empty() const { return entries_.empty(); }

  void add_message(const PendingMessage& message, std::span<const ByteRange> ranges);
  /// Throws a Fault if the received bytes were accessed.
  void remove_message(const PendingMessage& message, std::span<const ByteRange> ranges);
  /// Throws a Fault if it writes what is being sent.
  void check_access(ByteRange range, AccessKind access, const CallStack& call_stack);

 private:
  struct Entry {
    ByteRange range;
    const PendingMessage* message;
    Count message_offset;
  };
  struct Conflict {
    Count message_offset;
    Location where;
    /// The access was made first, by a send that is still in flight.
    bool is_earlier_send;
    AccessKind access;
  };

  template <class Visitor>
  void for_each_overlap(ByteRange range, Visitor visit) const;
  void record_conflict(const PendingMessage& receive, const Conflict& conflict);

  std::multimap<Address, Entry> entries_;
  Count max_length_ = 0;
  std::unordered_map<const PendingMessage*, Conflict> first_conflicts_;
};

}  // namespace collsim::importers
