#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "collsim/core/tagged_envelope.hpp"
#include "collsim/sim/executor/observer.hpp"

namespace collsim::sim {

/// One endpoint's unmatched transfers that have a TaggedEnvelope, matched by MPI's rules.
/// A matched receive is given the peer and the size of its send.
class TagQueues {
 public:
  /// The transfer that `message` matches. If there is none, keeps `message` and returns null.
  /// Throws a Fault if the send is longer than the receive.
  Message* match_message(EndpointId source, Message& message);

  /// A wildcard receive with a `choice_seed` matches nothing until no rank can advance, so that all
  /// its possible senders are known. Call this then. It returns a send and its receive.
  std::optional<std::pair<Message*, Message*>> match_deferred();

 private:
  struct Entry {
    Message* message;
    TaggedEnvelope envelope;
  };

  /// Removal costs the distance from the front, as the search for the entry did.
  class Queue {
   public:
    auto begin() { return entries_.begin() + first_index_; }
    auto end() { return entries_.end(); }
    void append(Entry entry) { entries_.push_back(std::move(entry)); }
    Entry extract(std::vector<Entry>::iterator position);

   private:
    std::vector<Entry> entries_;
    std::ptrdiff_t first_index_ = 0;
  };

  static bool can_match(const Entry& send, const Entry& receive);
  static void bind_receive(Entry send, const Entry& receive);

  Queue sends_;
  Queue receives_;
  bool is_deferring_ = false;
};

}  // namespace collsim::sim
