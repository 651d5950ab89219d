#pragma once

#include <memory>
#include <vector>

#include "collsim/platform/description.hpp"
#include "collsim/platform/wiring.hpp"

namespace collsim::platform {

/// A topology of equal cables, whose routes are computed and never stored.
class GeneratedWiring : public Wiring {
 public:
  Link link(LinkId /*id*/) const override { return {speed_.bandwidth, speed_.latency}; }
  std::string node_name(NodeId node) const override {
    return host_names_.empty() ? "host" + std::to_string(node) : host_names_[node];
  }

  /// Replaces "host0", "host1" and so on.
  void name_hosts(std::vector<std::string> names) { host_names_ = std::move(names); }

 protected:
  GeneratedWiring(LinkSpeed speed, std::size_t longest_route)
      : speed_{speed}, route_(longest_route) {}

  /// Where `route` writes its links.
  LinkId* first_hop() { return route_.data(); }

  Route route_up_to(const LinkId* end) const {
    const std::ptrdiff_t hops = end - route_.data();
    return {{route_.data(), end},
            static_cast<std::size_t>(hops),
            speed_.latency * static_cast<double>(hops),
            speed_.bandwidth};
  }

 private:
  LinkSpeed speed_;
  std::vector<LinkId> route_;
  std::vector<std::string> host_names_;
};

/// An index below `count`, chosen by `hash`, that is neither `one` nor `other`. Those two differ.
std::uint32_t pick_third_index(std::uint32_t one, std::uint32_t other, std::uint32_t count,
                               std::uint64_t hash);

/// The description must be valid, and its topology not an XML file.
std::unique_ptr<GeneratedWiring> generate_wiring(const Description& description);

}  // namespace collsim::platform
