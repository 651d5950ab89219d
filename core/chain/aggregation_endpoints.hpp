#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "collsim/core/chain/switch_tree.hpp"
#include "collsim/core/comm.hpp"

namespace collsim {

struct Declaration;
class NodeLayout;
class NodeMap;

/// Work that a rank hands to an aggregator: an endpoint that stands for one direction of a switch.
/// An aggregator does its aggregation tasks one after another. Handing one over takes no time.
struct AggregationTask {
  EndpointId aggregator = 0;
  /// Gets a communicator whose ranks are all the endpoints of the call.
  std::function<Task(Comm)> make_task;
};

/// The aggregators of the switches that join one group's node leaders.
class AggregatorTree {
 public:
  static constexpr int none = -1;

  /// Where a leader or a switch hangs in the tree.
  struct Attachment {
    int parent = none;  ///< A switch.
    int position = 0;   ///< Among its children.
  };
  /// Data rises from `up`, and falls to `down`. They are the same for a leader, and for the root.
  struct Ports {
    EndpointId up = 0;
    EndpointId down = 0;
  };
  struct Switch {
    Ports ports;
    Attachment attachment;
    std::vector<Ports> children;
    Rank owner_rank =
        0;  ///< The first leader below it, who hands its aggregators their aggregation tasks.
    int origin = 0;  ///< Its position in the SwitchTree.
  };

  /// Numbers its aggregators from `next_id`, and moves that on.
  AggregatorTree(const SwitchTree& switch_tree, Group group, const NodeLayout& nodes,
                 EndpointId& next_id);

  Group group() const { return group_; }
  const std::vector<Switch>& switches() const { return switches_; }
  /// That of the rank's leader.
  Attachment attachment_of(Rank rank) const { return attachments_[rank]; }
  /// The child of a switch under which a rank's leader is, if it is below that switch.
  std::optional<int> child_towards(int from, Rank rank) const;

 private:
  Group group_;
  std::vector<Switch> switches_;
  std::vector<Attachment> attachments_;
};

/// All the aggregators of a communicator. For a chain there is a tree for each of its groups. For a
/// GPU kernel there is a tree for each rail, and an NVSwitch in each node. Their ids follow the
/// ranks'.
class AggregationEndpoints {
 public:
  struct Aggregator {
    EndpointId owner_rank = 0;
    int depth = 0;        ///< Below the root.
    int switch_node = 0;  ///< Its switch's node in the platform, if there is one.
    /// Its switch's index in the SwitchTree, or `none` for an NVSwitch.
    int origin = AggregatorTree::none;
  };

  /// The tree must be valid for the ranks of both groups, and outlive this.
  AggregationEndpoints(const SwitchTree& switch_tree, const Membership& membership,
                       const NodeMap& nodes);
  /// The aggregators that `kernel` declares. The rails have none if `switch_tree` is null, or if
  /// the nodes are of unequal sizes.
  AggregationEndpoints(const Declaration& kernel, const SwitchTree* switch_tree, Group group,
                       const NodeMap& nodes);

  /// Only if there is a tree.
  const SwitchTree& switch_tree() const { return *switches_; }
  /// Null for a group that has no tree.
  const AggregatorTree* tree_of(Group group) const;
  /// The aggregators of the NVSwitch of a node of the NodeLayout, if the kernel declares them.
  std::optional<AggregatorTree::Ports> find_nvswitch(int node) const;
  /// The platform's node of an aggregator that serves the rail of `adapter`. Nothing for an
  /// NVSwitch.
  std::optional<int> find_switch_node(EndpointId id, int adapter) const;

  int ranks() const { return ranks_; }
  int endpoints() const { return ranks_ + static_cast<int>(aggregators_.size()); }
  const Aggregator& operator[](EndpointId id) const { return aggregators_[id - ranks_]; }

  /// The communicator in which ranks and aggregators talk to each other.
  Comm comm_of(Endpoint& endpoint, EndpointId id) const {
    const Group all{endpoints()};
    return {endpoint, {all, all, id}};
  }

 private:
  void add_tree(Group group, const NodeMap& nodes);

  const SwitchTree* switches_;
  int ranks_;
  int nvswitch_count_ = 0;  ///< Their aggregators come first.
  std::vector<AggregatorTree> trees_;
  std::vector<Aggregator> aggregators_;
};

}  // namespace collsim
