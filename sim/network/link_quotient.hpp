#pragma once

#include <algorithm>
#include <vector>

#include "collsim/platform/fabric.hpp"
#include "collsim/sim/network/zeroed_array.hpp"

namespace collsim::sim {

/// The network on which the representatives of a symmetric call run. Each of its links stands for a
/// class of the fabric's links that carry equal traffic, and has the representatives' share of
/// their bandwidth.
class LinkQuotient {
 public:
  explicit LinkQuotient(platform::LinkId fabric_link_count) : ids_{fabric_link_count} {}

  /// Its links are numbered in the order in which they are added.
  void add_link(const platform::Link& link) { links_.push_back(link); }
  void assign_link(platform::LinkId fabric_link, platform::LinkId id) { ids_[fabric_link] = id; }

  platform::LinkId get_id(platform::LinkId fabric_link) { return ids_[fabric_link]; }
  platform::Link get_link(platform::LinkId id) const { return links_[id]; }

  /// `route` has no fat pipes, and only assigned links. The result is valid until the next call.
  platform::Route map_route(const platform::Route& route) {
    route_links_.clear();
    for (const platform::LinkId link : route.links) route_links_.push_back(ids_[link]);
    const BytesPerSecond rate =
        platform::lone_rate(route_links_, [this](platform::LinkId id) { return links_[id]; });
    return {route_links_, route_links_.size(), route.latency, std::min(rate, route.bandwidth)};
  }

 private:
  std::vector<platform::Link> links_;
  ZeroedArray<platform::LinkId> ids_;
  std::vector<platform::LinkId> route_links_;
};

}  // namespace collsim::sim
