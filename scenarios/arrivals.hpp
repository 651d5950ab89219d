#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "collsim/support/units.hpp"

namespace collsim::scenarios {

/// When each rank enters the call.
struct Arrivals {
  /// One per rank, or none if all start at zero.
  using Listed = std::vector<Seconds>;
  struct Uniform {
    Seconds latest;
  };
  struct Exponential {
    Seconds mean;
  };
  /// A draw below zero counts as zero.
  struct Normal {
    Seconds mean;
    Seconds deviation;
  };
  /// One rank is late.
  struct Straggler {
    Rank rank = 0;
    Seconds delay;
  };

  std::variant<Listed, Uniform, Exponential, Normal, Straggler> pattern;
  std::uint64_t seed = 0;

  /// One per rank, or none if all start at zero.
  std::vector<Seconds> draw(int ranks) const;
};

}  // namespace collsim::scenarios
