#pragma once

#include <vector>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/nodes.hpp"
#include "collsim/verify/campaign/groups.hpp"
#include "collsim/verify/campaign/shuffled_sampler.hpp"

namespace collsim::verify {

/// Searches for calls on one communicator that meet an algorithm's preconditions.
class PreconditionSearch {
 public:
  PreconditionSearch(const Algorithm& algorithm, Groups groups)
      : algorithm_{algorithm}, groups_{groups} {}

  /// Whether it finds any such call.
  bool is_satisfiable();

  /// Changes the op, the nodes, the root and the count of a refused spec, the count last, until the
  /// algorithm accepts it. False if it never does.
  bool repair(CollectiveSpec& spec, RandomGenerator& generator);

 private:
  struct Layout {
    std::vector<int> nodes;
    NodeMap node_map{nodes};
  };

  void make_layouts();
  std::vector<Count> list_counts(Count count, RandomGenerator& generator) const;
  bool try_layout(CollectiveSpec& spec, Facts facts, const Layout& layout) const;

  const Algorithm& algorithm_;
  Groups groups_;
  std::vector<Layout> layouts_;
};

}  // namespace collsim::verify
