#include "collsim/core/topology/pattern.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <ranges>
#include <tuple>

#include <fmt/format.h>

#include "collsim/core/topology/text.hpp"
#include "collsim/support/error.hpp"

namespace collsim {
namespace {

/// The points of a sweep share one table of edges for each grid.
VirtualTopology::Pointer get_shared_box_stencil(const ProcessGrid& grid) {
  static std::mutex mutex;
  static std::map<ProcessGrid, std::weak_ptr<const VirtualTopology>> stencils;
  static VirtualTopology::Pointer latest;
  const std::lock_guard lock{mutex};
  latest = stencils[grid].lock();
  if (!latest) stencils[grid] = latest = VirtualTopology::make_box_stencil(grid);
  return latest;
}

}  // namespace

std::vector<int> compute_balanced_grid(int rank_count, int dimension_count) {
  std::vector<int> factors;
  for (int factor = 2; rank_count > 1; ++factor) {
    for (; rank_count % factor == 0; rank_count /= factor) factors.push_back(factor);
  }
  std::vector<int> grid(dimension_count, 1);
  for (const int factor : factors | std::views::reverse) *std::ranges::min_element(grid) *= factor;
  std::ranges::sort(grid, std::greater{});
  return grid;
}

VirtualTopology::Pointer TopologyPattern::build_topology(int rank_count) const {
  if (fixed) {
    if (fixed->get_rank_count() == rank_count) return fixed;
    throw InputError{fmt::format("the topology has {} ranks, and the communicator has {}",
                                 fixed->get_rank_count(), rank_count)};
  }
  const std::vector<int> sizes =
      extents.empty() ? compute_balanced_grid(rank_count, dimension_count) : extents;
  if (std::ranges::fold_left(sizes, 1.0, std::multiplies{}) != rank_count) {
    throw InputError{
        fmt::format("the grid {} does not have {} ranks", fmt::join(sizes, "x"), rank_count)};
  }
  if (periodic.size() != 1 && periodic.size() != sizes.size()) {
    throw InputError{
        fmt::format(R"("periodic" has {} flags for {} dimensions)", periodic.size(), sizes.size())};
  }
  ProcessGrid grid(sizes.size());
  for (std::size_t dimension = 0; dimension < grid.size(); ++dimension)
    grid[dimension] = {sizes[dimension], periodic[dimension % periodic.size()]};
  return has_diagonals ? get_shared_box_stencil(grid) : VirtualTopology::make_cartesian(grid);
}

bool TopologyPattern::operator==(const TopologyPattern& other) const {
  if (fixed || other.fixed)
    return fixed && other.fixed && to_string(*fixed) == to_string(*other.fixed);
  return std::tie(extents, dimension_count, periodic, has_diagonals) ==
         std::tie(other.extents, other.dimension_count, other.periodic, other.has_diagonals);
}

}  // namespace collsim
