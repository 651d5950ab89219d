#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "collsim/platform/routing/routing.hpp"
#include "collsim/platform/wiring.hpp"

// The implementations between which `apply_routing` chooses. Its comment describes the arguments.
namespace collsim::platform {

/// Hashes each connection to one shortest path.
std::unique_ptr<Wiring> make_ecmp_wiring(std::unique_ptr<Wiring> cables, const Routing& routing,
                                         const std::vector<double>& link_speeds);

/// The bandwidth of each of the wiring's link pools. Nothing if it has none, or if it is too
/// irregular for a pool to stand for its links.
std::optional<std::vector<double>> compute_pool_capacities(const Wiring& cables,
                                                           const std::vector<double>& link_speeds);

/// Adaptive routing on a tree. Packets are spread over all shortest paths, so the links that leave
/// a subtree act as one.
std::unique_ptr<Wiring> make_pooled_wiring(std::unique_ptr<Wiring> cables,
                                           const std::vector<double>& link_speeds,
                                           std::vector<double> pool_capacities);

/// Adaptive routing on any other graph. A message takes the least loaded of several paths, minimal
/// or not, and is split over paths if they are busy.
std::unique_ptr<Wiring> make_load_aware_wiring(std::unique_ptr<Wiring> cables,
                                               const std::vector<double>& link_speeds);

}  // namespace collsim::platform
