#include "collsim/workloads/replay/message_matcher.hpp"

namespace collsim::workloads {
namespace {

bool accepts_send(const Envelope::Key& receive, const Envelope::Key& send) {
  return receive.communicator == send.communicator &&
         (receive.source == any_source || receive.source == send.source) &&
         (receive.tag == any_tag || receive.tag == send.tag);
}

}  // namespace

Envelope create_envelope(const OpenOperation& open, const Scheduler& scheduler) {
  const Operation& operation = open.operation;
  const Rank peer = operation.peer == any_source
                        ? any_source
                        : operation.peer + scheduler.get_job(open.process).first_process;
  if (operation.kind == OperationKind::receive) {
    return {{open.process, peer, operation.tag, operation.communicator}, open.index};
  }
  return {{peer, open.process, operation.tag, operation.communicator},
          open.index,
          open.cause,
          operation.get_size()};
}

void link_causes(const Envelope& send, const Envelope& receive, bool is_in_flight,
                 Scheduler& scheduler) {
  OpenOperation& receiver = scheduler.get_operation(receive.operation);
  receiver.operation.amount = static_cast<double>(send.size.value);
  receiver.cause.ideal_time = std::max(receiver.cause.ideal_time, send.cause.ideal_time);
  if (is_in_flight) {
    receiver.cause.path = send.cause.path;
  } else {
    receiver.cause.path.take_if_later(send.cause.path);
  }
  if (send.operation == no_operation) return;
  OpenOperation& sender = scheduler.get_operation(send.operation);
  sender.cause.path.take_if_later(receiver.cause.path);
  if (sender.operation.send_mode == SendMode::synchronous)
    sender.cause.ideal_time = receiver.cause.ideal_time;
}

std::optional<Envelope> MessageMatcher::match_send(const Envelope& send) {
  Mailbox& mailbox = mailboxes_[send.key.receiver];
  EntryIndex wildcard = mailbox.wildcard_receives.first;
  while (wildcard != no_entry && !accepts_send(entries_[wildcard].envelope.key, send.key)) {
    wildcard = entries_[wildcard].next;
  }
  const auto queue = queues_.find(send.key);
  if (queue != queues_.end() && !queue->second.holds_sends &&
      (wildcard == no_entry ||
       entries_[queue->second.entries.first].serial_number < entries_[wildcard].serial_number)) {
    return remove_entry(pop_with_key(queue));
  }
  if (wildcard != no_entry) {
    remove_from_list(mailbox.wildcard_receives, wildcard);
    return remove_entry(wildcard);
  }
  append_to_list(mailbox.sends, push_with_key(queue, send, true));
  ++unmatched_send_count_;
  return std::nullopt;
}

std::optional<Envelope> MessageMatcher::match_receive(const Envelope& receive) {
  Mailbox& mailbox = mailboxes_[receive.key.receiver];
  Envelope::Key key = receive.key;
  if (key.source == any_source || key.tag == any_tag) {
    EntryIndex send = mailbox.sends.first;
    while (send != no_entry && !accepts_send(key, entries_[send].envelope.key))
      send = entries_[send].next;
    if (send == no_entry) {
      append_to_list(mailbox.wildcard_receives, add_entry(receive));
      return std::nullopt;
    }
    key = entries_[send].envelope.key;
  }
  const auto queue = queues_.find(key);
  if (queue == queues_.end() || !queue->second.holds_sends) {
    push_with_key(queue, receive, false);
    return std::nullopt;
  }
  const EntryIndex send = pop_with_key(queue);
  remove_from_list(mailbox.sends, send);
  --unmatched_send_count_;
  return remove_entry(send);
}

MessageMatcher::EntryIndex MessageMatcher::add_entry(const Envelope& envelope) {
  if (free_entries_.empty()) {
    entries_.push_back({envelope, next_serial_number_++});
    return static_cast<EntryIndex>(entries_.size() - 1);
  }
  const EntryIndex index = free_entries_.back();
  free_entries_.pop_back();
  entries_[index] = {envelope, next_serial_number_++};
  return index;
}

Envelope MessageMatcher::remove_entry(EntryIndex index) {
  free_entries_.push_back(index);
  return std::move(entries_[index].envelope);
}

void MessageMatcher::append_to_list(List& list, EntryIndex index) {
  entries_[index].previous = list.last;
  (list.last == no_entry ? list.first : entries_[list.last].next) = index;
  list.last = index;
}

void MessageMatcher::remove_from_list(List& list, EntryIndex index) {
  const Entry& entry = entries_[index];
  (entry.previous == no_entry ? list.first : entries_[entry.previous].next) = entry.next;
  (entry.next == no_entry ? list.last : entries_[entry.next].previous) = entry.previous;
}

MessageMatcher::EntryIndex MessageMatcher::push_with_key(KeyQueues::iterator queue,
                                                         const Envelope& envelope, bool is_send) {
  const EntryIndex index = add_entry(envelope);
  if (queue == queues_.end()) {
    queues_.emplace(envelope.key, KeyQueue{{index, index}, is_send});
  } else {
    entries_[std::exchange(queue.value().entries.last, index)].next_with_key = index;
  }
  return index;
}

MessageMatcher::EntryIndex MessageMatcher::pop_with_key(KeyQueues::iterator queue) {
  const EntryIndex index = queue->second.entries.first;
  if (entries_[index].next_with_key == no_entry) {
    // Erasing by iterator would scan the table for the next element.
    queues_.erase(entries_[index].envelope.key);
  } else {
    queue.value().entries.first = entries_[index].next_with_key;
  }
  return index;
}

}  // namespace collsim::workloads
