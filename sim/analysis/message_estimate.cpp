#include "collsim/sim/analysis/message_estimate.hpp"

#include "collsim/sim/analysis/isolated_endpoint.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::sim {
namespace {

constexpr int max_samples = 16;
constexpr Count enough_transfers = 4'000'000;

}  // namespace

// The root may do far more than the others, so it stands only for itself.
double estimate_message_count(const CollectiveSpec& spec) {
  RankCalls calls{spec};
  IsolatedEndpoint endpoint;
  const auto count_transfers = [&](EndpointId rank) {
    endpoint.run_rank(calls, rank);
    return endpoint.get_transfer_count();
  };
  const auto of_root = static_cast<double>(count_transfers(spec.root));
  const int others = spec.ranks() - 1;
  Count sampled = 0;
  int samples = 0;
  for (; samples < std::min(others, max_samples) && sampled < enough_transfers; ++samples) {
    const auto other = others <= max_samples ? samples : static_cast<int>(mix(0, samples) % others);
    sampled += count_transfers((spec.root + 1 + other) % spec.ranks());
  }
  return (of_root + static_cast<double>(sampled) * others / std::max(samples, 1)) / 2;
}

}  // namespace collsim::sim
