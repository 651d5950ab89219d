#include "collsim/sim/executor/matcher.hpp"

namespace collsim::sim {

Message* Matcher::match_spilled(Inbox& inbox, Channel* unused, std::uint64_t key,
                                Message& message) {
  const Address address{&inbox, key};
  if (const auto found = spilled_.find(address); found != spilled_.end()) {
    Message* partner = take_or_queue(found.value(), message);
    if (found->second.oldest == nullptr) {
      spilled_.erase(found);
      --inbox.spilled;
    }
    return partner;
  }
  if (unused != nullptr) {
    *unused = opened(key, message);
  } else {
    spilled_.emplace(address, opened(key, message));
    ++inbox.spilled;
  }
  return nullptr;
}

}  // namespace collsim::sim
