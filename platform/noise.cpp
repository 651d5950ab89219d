#include "collsim/platform/noise.hpp"

#include <algorithm>
#include <cmath>

#include "collsim/support/mix.hpp"

namespace collsim::platform {
namespace {

/// From 0 to below 1.
double fraction_of(std::uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

/// The time since the node's last pause began.
Seconds get_time_in_period(const Noise& noise, NodeId node, Seconds time) {
  const Seconds phase = noise.period * fraction_of(mix(mix(noise.seed, 1), node));
  return Seconds{std::fmod((time + phase).value, noise.period.value)};
}

}  // namespace

Seconds Noise::departure(platform::NodeId node, Seconds ready, std::uint64_t serial) const {
  const Seconds delayed = ready + jitter * -std::log1p(-fraction_of(mix(mix(seed, 0), serial)));
  if (pause == Seconds{}) return delayed;
  const Seconds into_period = get_time_in_period(*this, node, delayed);
  return into_period < pause ? delayed + (pause - into_period) : delayed;
}

Seconds Noise::add_delays(platform::NodeId node, Seconds start, Seconds work) const {
  if (pause == Seconds{} || work == Seconds{}) return work;
  const Seconds into_period = get_time_in_period(*this, node, start);
  const Seconds rest_of_pause = std::max(pause - into_period, Seconds{});
  const Seconds work_since_pause = work + std::max(into_period - pause, Seconds{});
  const double later_pause_count = std::ceil(work_since_pause.value / (period - pause).value) - 1;
  return rest_of_pause + work + pause * later_pause_count;
}

}  // namespace collsim::platform
