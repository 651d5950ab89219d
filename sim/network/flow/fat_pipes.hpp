#pragma once

#include "collsim/platform/fabric.hpp"
#include "collsim/sim/network/zeroed_array.hpp"

namespace collsim::sim {

/// What CM02 makes of fat pipes. When one holds back its heaviest flow, its other flows are slowed
/// in proportion to their weights. That needs a pipe that has met flows of different weights and
/// been the narrowest link of one. Until there is such a pipe, each just limits each flow.
class FatPipes {
 public:
  static constexpr double no_limit = 0;

  explicit FatPipes(const platform::Fabric& fabric)
      : fabric_{fabric}, pipes_{fabric.link_count()} {}

  /// Whether pipes can tie flows together, and so count among a route's shared links.
  bool are_shared() const { return are_shared_; }

  /// Notes a message, and returns whether it is the one that ties flows together.
  bool become_shared_with(const platform::Route& route) {
    for (const platform::LinkId id : route.fat_pipes()) {
      Pipe& pipe = pipes_[id];
      pipe.is_mixed |= pipe.is_used && pipe.latency != route.latency.value;
      pipe.is_used = true;
      pipe.latency = route.latency.value;
      if (!pipe.is_narrow) pipe.is_narrow = fabric_.link(id).bandwidth <= route.bandwidth;
      if (pipe.is_mixed && pipe.is_narrow) return are_shared_ = true;
    }
    return false;
  }

  /// The rate that a flow may not pass, whatever the others do.
  double own_limit(const platform::Route& route) const {
    const double rate = route.bandwidth.value;
    if (!are_shared_) return route.fat_pipes().empty() ? no_limit : rate;
    // CM02 also bounds a flow by its narrowest link, which ties with that link filling up. Rounding
    // decides: when the bound comes first, the flow slows no others. These are the same operations.
    const double latency = route.latency.value;
    return latency > 0 && rate * latency < rate / (1 / latency) ? rate * (1 - 1e-9) : no_limit;
  }

 private:
  struct Pipe {
    double latency;
    bool is_used;
    bool is_mixed;
    bool is_narrow;
  };

  const platform::Fabric& fabric_;
  ZeroedArray<Pipe> pipes_;
  bool are_shared_ = false;
};

}  // namespace collsim::sim
