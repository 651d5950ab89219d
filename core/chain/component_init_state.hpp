#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "collsim/core/group.hpp"
#include "collsim/support/units.hpp"

namespace collsim {

/// What one rank remembers from its earlier calls on a communicator: whether each component has
/// been set up for each group. The ranks agreed on that, so their histories are alike, provided
/// that the calls which share a history run one after another.
class ComponentInitState {
 public:
  std::optional<bool> is_set_up(const void* component, Group group) const {
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.component == component && entry.group == group;
    });
    return found == entries_.end() ? std::nullopt : std::optional{found->succeeded};
  }

  /// Whether it has been set up, or has failed to be, for any group.
  bool has_met(const void* component) const {
    return std::ranges::contains(entries_, component, &Entry::component);
  }

  void remember(const void* component, Group group, bool succeeded) {
    entries_.push_back({component, group, succeeded});
  }

  /// The program's calls so far, the current one included. Counted only if a fault names a call.
  Count get_call_count() const { return call_count_; }
  void count_call() { ++call_count_; }

 private:
  struct Entry {
    const void* component;
    Group group;
    bool succeeded;
  };

  std::vector<Entry> entries_;
  Count call_count_ = 0;
};

}  // namespace collsim
