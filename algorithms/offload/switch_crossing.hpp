#pragma once

#include "collsim/algorithms/offload/transit.hpp"

namespace collsim::algorithms::offload {

/// Carries data between node leaders through their switches. The group must have a AggregatorTree.
class SwitchCrossing final : public Crossing {
 public:
  /// If `fails`, the first leader's switch passes on zeros.
  SwitchCrossing(const Pace& pace, bool fails) : pace_{pace}, fails_{fails} {}

  Task cross(Comm comm, InterNodePayload payload) const override;

 private:
  Pace pace_;
  bool fails_;
};

/// A stream of `size` bytes at `rate`, in few enough pieces to simulate quickly.
Pace streaming_pace(Bytes size, std::optional<BytesPerSecond> rate, Seconds switch_time);

}  // namespace collsim::algorithms::offload
