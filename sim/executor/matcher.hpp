#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include <tsl/robin_map.h>

#include "collsim/sim/executor/observer.hpp"
#include "collsim/sim/executor/tag_queues.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::sim {

/// The unmatched transfers of one source and branch, oldest first. They are all sends or all
/// receives.
struct Channel {
  std::uint64_t key = 0;
  Message* oldest = nullptr;
  Message* newest = nullptr;
};

/// The channels that lead to one endpoint. Most algorithms have one or two open at a time, which
/// are kept here; the rest go to the matcher's table.
struct Inbox {
  std::array<Channel, 2> channels;
  int spilled = 0;
  std::unique_ptr<TagQueues> tag_queues;  ///< Created by the first tagged transfer.
};

/// Pairs sends with receives, first in, first out.
class Matcher {
 public:
  /// The transfer that `message` matches. If there is none, keeps `message` and gives null.
  Message* match(Inbox& inbox, EndpointId source, Message& message) {
    if (message.envelope != nullptr) [[unlikely]] {
      if (!inbox.tag_queues) inbox.tag_queues = std::make_unique<TagQueues>();
      return inbox.tag_queues->match_message(source, message);
    }
    const std::uint64_t key =
        std::uint64_t{static_cast<unsigned>(source)} << 16 | message.branch_id;
    Channel* unused = nullptr;
    for (Channel& channel : inbox.channels) {
      if (channel.oldest == nullptr) {
        unused = &channel;
      } else if (channel.key == key) {
        return take_or_queue(channel, message);
      }
    }
    if (inbox.spilled > 0 || unused == nullptr) return match_spilled(inbox, unused, key, message);
    *unused = opened(key, message);
    return nullptr;
  }

 private:
  struct Address {
    const Inbox* inbox;
    std::uint64_t key;

    bool operator==(const Address&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Address& address) const {
      return mix(reinterpret_cast<std::uintptr_t>(address.inbox), address.key);
    }
  };

  static Channel opened(std::uint64_t key, Message& message) {
    message.next_unmatched = nullptr;
    return {key, &message, &message};
  }

  static Message* take_or_queue(Channel& channel, Message& message) {
    if (channel.oldest->direction != message.direction) {
      return std::exchange(channel.oldest, channel.oldest->next_unmatched);
    }
    message.next_unmatched = nullptr;
    channel.newest = channel.newest->next_unmatched = &message;
    return nullptr;
  }

  Message* match_spilled(Inbox& inbox, Channel* unused, std::uint64_t key, Message& message);

  tsl::robin_map<Address, Channel, Hash> spilled_;
};

}  // namespace collsim::sim
