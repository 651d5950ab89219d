#include "collsim/libraries/mpi/call_features.hpp"

#include <algorithm>
#include <functional>

#include "collsim/core/nodes.hpp"
#include "collsim/core/op/op.hpp"

namespace collsim::libraries {
namespace {

Count get_mean_count(const CollectiveSpec& spec) {
  if (spec.counts.empty()) return spec.count;
  return std::ranges::fold_left(spec.counts, Count{0}, std::plus{}) / std::ssize(spec.counts);
}

/// On an inter-communicator only one group has blocks in a rooted call.
int get_block_count(const CollectiveSpec& spec) {
  if (has_one_vector(spec.collective)) return 1;
  if (spec.second_group == 0) return spec.first_group;
  return spec.root < spec.first_group ? spec.second_group : spec.first_group;
}

}  // namespace

CallFeatures::CallFeatures(const CollectiveSpec& spec, Mode call_mode)
    : collective{spec.collective},
      communicator{spec.communicator()},
      mode{call_mode},
      ranks{spec.ranks()},
      node_count{ranks},
      count{get_mean_count(spec)},
      size{spec.type.size() * count},
      total_size{size * get_block_count(spec)},
      is_in_place{spec.in_place},
      has_equal_blocks{spec.spread == Spread::equal &&
                       std::ranges::adjacent_find(spec.counts, std::not_equal_to{}) ==
                           spec.counts.end()} {
  if (is_reduction(collective)) {
    op_commutes = spec.op.is_commutative();
    is_op_predefined = spec.op.predefined().has_value();
  }
  if (!spec.nodes.empty()) read_layout(NodeLayout{Group{ranks}, spec.nodes});
}

CallFeatures::CallFeatures(const Invocation& call, const Comm& comm)
    : collective{call.collective},
      communicator{comm.membership().kind()},
      mode{comm.endpoint().context().mode},
      ranks{comm.membership().ranks()},
      has_equal_blocks{!has_counts(collective)} {
  const Facts facts = facts_of(call, comm);
  count = facts.count;
  size = facts.size;
  total_size = has_one_vector(collective) ? size : size * ranks;
  op_commutes = facts.op_commutes;
  is_op_predefined = comm.endpoint().context().op.has_value();
  if (!comm.is_inter()) read_layout(facts.nodes());
}

void CallFeatures::read_layout(const NodeLayout& layout) {
  node_count = layout.node_count();
  has_equal_nodes = layout.is_uniform();
  has_consecutive_nodes = layout.is_consecutive();
}

}  // namespace collsim::libraries
