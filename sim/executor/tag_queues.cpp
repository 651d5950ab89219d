#include "collsim/sim/executor/tag_queues.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "collsim/support/mix.hpp"

namespace collsim::sim {

TagQueues::Entry TagQueues::Queue::extract(std::vector<Entry>::iterator position) {
  Entry entry = std::move(*position);
  std::move_backward(begin(), position, position + 1);
  if (2 * ++first_index_ >= std::ssize(entries_)) {
    entries_.erase(entries_.begin(), begin());
    first_index_ = 0;
  }
  return entry;
}

bool TagQueues::can_match(const Entry& send, const Entry& receive) {
  const TaggedEnvelope& pattern = receive.envelope;
  return (pattern.has_any_source || pattern.source == send.envelope.source) &&
         (pattern.has_any_tag || pattern.tag == send.envelope.tag) &&
         pattern.context == send.envelope.context &&
         send.message->branch_id == receive.message->branch_id;
}

void TagQueues::bind_receive(Entry send, const Entry& receive) {
  Message& message = *receive.message;
  const Bytes size = send.envelope.size;
  if (size > message.size()) {
    const bool is_truncated = size > receive.envelope.size;
    throw Fault{Fault{is_truncated ? FaultKind::size_mismatch : FaultKind::out_of_bounds,
                      fmt::format("rank {} sends {} bytes at {}, but {}", send.envelope.source,
                                  size.value, to_string(send.message->where),
                                  is_truncated ? fmt::format("the receive is for at most {}",
                                                             receive.envelope.size.value)
                                               : "the receive's buffer is smaller"),
                      message.where}
                    .blame(send.message->peer)};
  }
  message.peer = send.envelope.source;
  Slice& slice = message.slice;
  if (size != slice.bytes()) slice = {slice.buffer, 1, slice.offset * slice.unit, size.value};
  *message.envelope = std::move(send.envelope);
}

Message* TagQueues::match_message(EndpointId source, Message& message) {
  Entry entry{&message, *message.envelope};
  entry.envelope.source = source;
  is_deferring_ |= entry.envelope.choice_seed != 0;
  const bool is_send = message.direction == Direction::send;
  Queue& others = is_send ? receives_ : sends_;
  const auto other =
      is_deferring_ ? others.end() : std::ranges::find_if(others, [&](const Entry& queued) {
        return is_send ? can_match(entry, queued) : can_match(queued, entry);
      });
  if (other == others.end()) {
    (is_send ? sends_ : receives_).append(std::move(entry));
    return nullptr;
  }
  Entry matched = others.extract(other);
  Message* const partner = matched.message;
  if (is_send) std::swap(entry, matched);
  bind_receive(std::move(matched), entry);
  return partner;
}

std::optional<std::pair<Message*, Message*>> TagQueues::match_deferred() {
  if (!is_deferring_) return std::nullopt;
  for (auto receive = receives_.begin(); receive != receives_.end(); ++receive) {
    // Messages from one source do not overtake each other.
    std::map<EndpointId, std::vector<Entry>::iterator> first_sends;
    for (auto send = sends_.begin(); send != sends_.end(); ++send) {
      if (can_match(*send, *receive)) first_sends.try_emplace(send->envelope.source, send);
    }
    if (first_sends.empty()) continue;
    const auto index =
        static_cast<std::ptrdiff_t>(mix(receive->envelope.choice_seed, 0) % first_sends.size());
    Entry send = sends_.extract(std::next(first_sends.begin(), index)->second);
    const std::pair messages{send.message, receive->message};
    bind_receive(std::move(send), receives_.extract(receive));
    return messages;
  }
  return std::nullopt;
}

}  // namespace collsim::sim
