#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "collsim/platform/field.hpp"
#include "collsim/platform/node.hpp"
#include "collsim/support/units.hpp"

// What the struct of every topology uses. topology.hpp lists the members that it must have.
namespace collsim::platform {

class GeneratedWiring;

/// The most hosts that a platform may have.
inline constexpr NodeId max_hosts = NodeId{1} << 24;

struct LinkSpeed {
  /// In each direction.
  BytesPerSecond bandwidth;
  Seconds latency;

  bool operator==(const LinkSpeed&) const = default;
};

/// The `topology` and `topo_parameters` attributes of a SimGrid <cluster> element.
struct ClusterAttributes {
  std::string_view topology;
  std::string parameters;
};

}  // namespace collsim::platform
