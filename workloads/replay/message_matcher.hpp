#pragma once

#include <optional>
#include <vector>

#include <tsl/robin_map.h>

#include "collsim/support/mix.hpp"
#include "collsim/workloads/replay/scheduler.hpp"

namespace collsim::workloads {

/// One end of a point-to-point message. Its ranks are process numbers.
struct Envelope {
  struct Key {
    Rank receiver = 0;
    Rank source = 0;
    std::int32_t tag = 0;
    CommunicatorId communicator = 0;

    bool operator==(const Key&) const = default;
  };

  Key key;
  /// The operation, unless it is a send that finishes without being matched.
  OperationIndex operation = no_operation;
  // These are only set for a send.
  Cause cause;
  Bytes size;
  /// Under LogGOPS: when the processors of the sender and of the receiver have finished with it.
  Seconds sent_at;
  Seconds received_at;

  sim::Message* message = nullptr;
};

/// The envelope of a send or a receive that starts now.
Envelope create_envelope(const OpenOperation& open, const Scheduler& scheduler);

/// Makes the operations of two matched ends depend on each other. `is_in_flight` tells that the
/// message left without its receive, and that the receive waits for its arrival.
void link_causes(const Envelope& send, const Envelope& receive, bool is_in_flight,
                 Scheduler& scheduler);

/// Matches as MPI does: by communicator, source and tag, with wildcards, the earliest first.
class MessageMatcher {
 public:
  explicit MessageMatcher(std::size_t process_count) : mailboxes_(process_count) {}

  /// Each returns the other end, or else stores a copy of its argument.
  std::optional<Envelope> match_send(const Envelope& send);
  std::optional<Envelope> match_receive(const Envelope& receive);

  Count get_unmatched_send_count() const { return unmatched_send_count_; }

 private:
  using EntryIndex = std::uint32_t;
  static constexpr EntryIndex no_entry = ~0U;

  struct Entry {
    Envelope envelope;
    std::uint64_t serial_number = 0;
    EntryIndex next_with_key = no_entry;
    /// In its mailbox's list: of unmatched sends, or of wildcard receives.
    EntryIndex previous = no_entry;
    EntryIndex next = no_entry;
  };
  struct List {
    EntryIndex first = no_entry;
    EntryIndex last = no_entry;
  };
  /// The entries of one key are all sends or all receives.
  struct KeyQueue {
    List entries;
    bool holds_sends = false;
  };
  struct Mailbox {
    List sends;
    List wildcard_receives;
  };
  struct KeyHash {
    std::size_t operator()(const Envelope::Key& key) const {
      const auto pack = [](auto high, auto low) {
        return std::uint64_t{static_cast<std::uint32_t>(high)} << 32 |
               static_cast<std::uint32_t>(low);
      };
      return mix(pack(key.receiver, key.source), pack(key.tag, key.communicator));
    }
  };
  using KeyQueues = tsl::robin_map<Envelope::Key, KeyQueue, KeyHash>;

  EntryIndex add_entry(const Envelope& envelope);
  Envelope remove_entry(EntryIndex index);
  void append_to_list(List& list, EntryIndex index);
  void remove_from_list(List& list, EntryIndex index);
  EntryIndex push_with_key(KeyQueues::iterator queue, const Envelope& envelope, bool is_send);
  EntryIndex pop_with_key(KeyQueues::iterator queue);

  std::vector<Entry> entries_;
  std::vector<EntryIndex> free_entries_;
  std::vector<Mailbox> mailboxes_;
  KeyQueues queues_;
  std::uint64_t next_serial_number_ = 0;
  Count unmatched_send_count_ = 0;
};

}  // namespace collsim::workloads
