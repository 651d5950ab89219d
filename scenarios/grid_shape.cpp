#include "collsim/scenarios/grid_shape.hpp"

#include <algorithm>

namespace collsim::scenarios {
namespace {

/// The sides of the block that consecutive ranks fill, or none if they fill no whole rows. The
/// ranks of a node lengthen the first side, and the last side takes all further dimensions.
std::vector<int> find_filled_sides(const platform::Torus& torus, int rank_count, int ranks_per_node,
                                   Count max_side_count) {
  std::vector<int> sides;
  for (const int host_count : torus.dimensions) {
    if (host_count == 1) continue;
    const Count side = Count{host_count} * (sides.empty() ? ranks_per_node : 1);
    if (rank_count <= side || std::ssize(sides) + 1 == max_side_count) break;
    if (rank_count % side != 0) {
      if (sides.empty()) return {};
      break;
    }
    sides.push_back(static_cast<int>(side));
    rank_count /= sides.back();
  }
  sides.push_back(rank_count);
  return sides;
}

}  // namespace

void adopt_torus_shape(Point& point, bool keeps_dimensions) {
  Selection& selection = point.spec.selection;
  const auto* const torus = std::get_if<platform::Torus>(&point.platform.topology);
  if (torus == nullptr || selection.algorithm == nullptr || point.communicators.interleaved ||
      point.communicators.active_set || point.spec.ranks() <= point.placement.ranks_per_node ||
      point.placement.policy != platform::Placement::Policy::block) {
    return;
  }
  const auto& parameters = selection.algorithm->parameters;
  const auto find_value = [&](std::string_view name) -> std::optional<Count> {
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    if (found == parameters.end()) return std::nullopt;
    return selection.values[found - parameters.begin()];
  };
  const std::optional<Count> dimensions = find_value("dimensions");
  if (!dimensions || find_value("x") != 0 || find_value("y") != 0) return;

  const std::vector<int> sides =
      find_filled_sides(*torus, point.spec.ranks(), point.placement.ranks_per_node,
                        selection.parameter("dimensions").maximum);
  if (sides.empty() || (keeps_dimensions && std::ssize(sides) != dimensions)) return;
  selection.set("dimensions", std::ssize(sides));
  if (sides.size() > 1) selection.set("x", sides[0]);
  if (sides.size() > 2) selection.set("y", sides[1]);
}

}  // namespace collsim::scenarios
