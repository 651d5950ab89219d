#pragma once

#include <map>
#include <unordered_map>

#include "collsim/sim/executor/observer.hpp"
#include "collsim/verify/range_set.hpp"

namespace collsim::verify {

enum class Access : std::uint8_t { read, write };

/// What each running branch of `together` has touched. Branches run in any order, so none may
/// write what another touches.
class Footprints {
 public:
  /// Throws a Fault on a race.
  void touch(const sim::Observer::Step& step, const Slice& slice, Access access);
  void join(EndpointId rank, BranchId parent, int branches);
  void clear() { ranks_.clear(); }

 private:
  struct Accesses {
    RangeSet touched;
    RangeSet written;

    /// What an access of this kind by another branch must not overlap.
    const RangeSet& get_conflicting(Access access) const {
      return access == Access::write ? touched : written;
    }
    void add(RangeSet::Range range, Access access) {
      touched.add(range);
      if (access == Access::write) written.add(range);
    }
  };
  using Footprint = std::map<BufferId, Accesses>;
  struct RankFootprints {
    std::map<BranchId, Footprint> by_branch;
    Footprint combined;
  };

  std::unordered_map<EndpointId, RankFootprints> ranks_;
};

}  // namespace collsim::verify
