#include "collsim/importers/c/in_flight_ranges.hpp"

#include <fmt/format.h>

namespace collsim::importers {
namespace {

[[noreturn]] void throw_touched_in_flight(AccessKind access, Location where, Direction direction,
                                          Location posted_at) {
  throw Fault{FaultKind::touched_in_flight,
              fmt::format("it {} the buffer of the {} at {}, which has not been waited for",
                          access == AccessKind::read ? "reads" : "writes or frees",
                          direction == Direction::send ? "send" : "receive", to_string(posted_at)),
              where};
}

}  // namespace

template <class Visitor>
void InFlightRanges::for_each_overlap(ByteRange range, Visitor visit) const {
  for (auto entry = entries_.upper_bound(range.begin - max_length_);
       entry != entries_.end() && entry->first < range.get_end(); ++entry) {
    if (entry->second.range.overlaps(range)) visit(entry->second);
  }
}

void InFlightRanges::record_conflict(const PendingMessage& receive, const Conflict& conflict) {
  Conflict& first = first_conflicts_.try_emplace(&receive, conflict).first->second;
  if (conflict.message_offset < first.message_offset) first = conflict;
}

void InFlightRanges::add_message(const PendingMessage& message, std::span<const ByteRange> ranges) {
  Count message_offset = 0;
  for (const ByteRange& range : ranges) {
    if (message.direction == Direction::receive) {
      for_each_overlap(range, [&](const Entry& other) {
        if (other.message->direction != Direction::send) return;
        const Count offset = message_offset + std::max<Count>(other.range.begin - range.begin, 0);
        record_conflict(message, {offset, other.message->where, true, AccessKind::write});
      });
    }
    entries_.emplace(range.begin, Entry{range, &message, message_offset});
    max_length_ = std::max(max_length_, range.length);
    message_offset += range.length;
  }
}

void InFlightRanges::remove_message(const PendingMessage& message,
                                    std::span<const ByteRange> ranges) {
  for (const ByteRange& range : ranges) {
    auto entry = entries_.lower_bound(range.begin);
    while (entry->second.message != &message) ++entry;
    entries_.erase(entry);
  }
  if (entries_.empty()) max_length_ = 0;
  if (first_conflicts_.empty()) return;
  const auto node = first_conflicts_.extract(&message);
  if (node.empty() || node.mapped().message_offset >= message.envelope.size.value) return;
  const Conflict& conflict = node.mapped();
  if (conflict.is_earlier_send) {
    throw_touched_in_flight(conflict.access, message.where, Direction::send, conflict.where);
  }
  throw_touched_in_flight(conflict.access, conflict.where, Direction::receive, message.where);
}

void InFlightRanges::check_access(ByteRange range, AccessKind access, const CallStack& call_stack) {
  for_each_overlap(range, [&](const Entry& entry) {
    const PendingMessage& message = *entry.message;
    if (message.direction == Direction::receive) {
      const Count offset =
          entry.message_offset + std::max<Count>(range.begin - entry.range.begin, 0);
      record_conflict(message, {offset, call_stack.get_location(), false, access});
    } else if (access == AccessKind::write) {
      throw_touched_in_flight(access, call_stack.get_location(), Direction::send, message.where);
    }
  });
}

}  // namespace collsim::importers
