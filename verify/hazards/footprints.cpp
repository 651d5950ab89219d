#include "collsim/verify/hazards/footprints.hpp"

#include <fmt/core.h>

namespace collsim::verify {
namespace {

bool encloses(BranchId outer, BranchId inner) {
  while (inner > outer) inner = get_parent_branch_id(inner);
  return inner == outer;
}

}  // namespace

void Footprints::touch(const sim::Observer::Step& step, const Slice& slice, Access access) {
  const RangeSet::Range range{slice.byte_offset(), slice.byte_end()};
  RankFootprints& rank = ranks_[step.rank];
  Accesses& own = rank.by_branch[step.branch_id][slice.buffer];
  // With many branches, comparing with each is slow. An access that repeats one of this branch has
  // been compared already, and one that conflicts with no branch at all needs no comparison.
  if ((access == Access::write ? own.written : own.touched).contains(range)) return;
  Accesses& combined = rank.combined[slice.buffer];
  if (combined.get_conflicting(access).intersects(range)) {
    for (const auto& [branch_id, footprint] : rank.by_branch) {
      const auto other = footprint.find(slice.buffer);
      if (other == footprint.end() || encloses(branch_id, step.branch_id) ||
          !other->second.get_conflicting(access).intersects(range))
        continue;
      throw Fault{FaultKind::branch_race,
                  fmt::format("two branches touch {}, and one writes it", to_string(slice)),
                  step.where};
    }
  }
  own.add(range, access);
  combined.add(range, access);
}

void Footprints::join(EndpointId rank, BranchId parent, int branches) {
  if (parent == main_branch_id) {
    ranks_.erase(rank);
    return;
  }
  std::map<BranchId, Footprint>& by_branch = ranks_[rank].by_branch;
  for (int branch = 0; branch < branches; ++branch) {
    const auto ended = by_branch.extract(static_cast<BranchId>(make_branch_id(parent, branch)));
    if (ended.empty()) continue;
    for (const auto& [buffer, accesses] : ended.mapped()) {
      Accesses& merged = by_branch[parent][buffer];
      merged.touched.add(accesses.touched);
      merged.written.add(accesses.written);
    }
  }
}

}  // namespace collsim::verify
