#include "collsim/platform/topology/topology.hpp"

#include "collsim/platform/require.hpp"

namespace collsim::platform {

void validate_topology(const Topology& topology) {
  std::visit(
      [](const auto& shape) {
        if constexpr (requires { shape.validate(); }) {
          shape.validate();
        } else {
          require(!shape.path.empty(), "/path", "names no file");
        }
      },
      topology);
}

std::optional<NodeId> count_hosts(const Topology& topology) {
  return std::visit(
      [](const auto& shape) -> std::optional<NodeId> {
        if constexpr (requires { shape.count_hosts(); }) return shape.count_hosts();
        return std::nullopt;
      },
      topology);
}

int count_host_cables(const Topology& topology) {
  return std::visit(
      [](const auto& shape) {
        if constexpr (requires { shape.count_host_cables(); }) return shape.count_host_cables();
        return 1;
      },
      topology);
}

bool has_switches(const Topology& topology) {
  return std::visit([]<class Shape>(const Shape&) { return Shape::has_switches; }, topology);
}

std::optional<ClusterAttributes> export_cluster(const Topology& topology) {
  return std::visit(
      [](const auto& shape) -> std::optional<ClusterAttributes> {
        if constexpr (requires { shape.export_cluster(); }) return shape.export_cluster();
        return std::nullopt;
      },
      topology);
}

}  // namespace collsim::platform
