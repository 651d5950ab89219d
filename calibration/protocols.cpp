#include "collsim/calibration/protocols.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "collsim/reports/accuracy.hpp"

namespace collsim::calibration {
namespace {

constexpr std::size_t fewest_sizes = 3;
constexpr std::size_t max_sizes = 48;
/// In squared relative error: what a further protocol, and ignoring a size, must each save.
constexpr double protocol_penalty = 0.008;
constexpr double outlier_penalty = 0.02;

struct Curve {
  std::vector<double> sizes;
  std::vector<double> times;
};

struct Piece {
  Line line;
  double cost = std::numeric_limits<double>::infinity();
  std::size_t first = 0;
};

/// The median time at each size, thinned evenly if there are very many.
Curve make_curve(std::span<const Measurement> measurements, Layout layout) {
  std::map<Bytes, std::vector<double>> by_size;
  for (const Measurement& row : measurements) {
    if (is_ping_pong_on(row, layout)) by_size[row.size].push_back(row.time.value);
  }
  const std::size_t stride = by_size.size() / max_sizes + 1;
  Curve curve;
  std::size_t left = by_size.size();
  for (const auto& [size, times] : by_size) {
    if (--left % stride != 0) continue;
    curve.sizes.push_back(static_cast<double>(size.value));
    curve.times.push_back(reports::quantile(times, 0.5));
  }
  return curve;
}

/// Noise can give a flat stretch a negative slope, and a cache a steep one a negative intercept.
Line line_above(const Curve& curve, Line floor) {
  const Line line = fit_line(curve.sizes, curve.times);
  const bool is_flat = line.slope < floor.slope;
  if (!is_flat && line.intercept >= floor.intercept) return line;
  std::vector<double> others;
  for (std::size_t i = 0; i < curve.sizes.size(); ++i) {
    const double excess = curve.times[i] - floor.at(curve.sizes[i]);
    others.push_back(is_flat ? excess : excess / std::max(curve.sizes[i], 1.0));
  }
  (is_flat ? floor.intercept : floor.slope) += std::max(reports::quantile(others, 0.5), 0.0);
  return floor;
}

/// Drops the worst size for as long as that pays.
Piece fit_piece(Curve curve, Line floor) {
  Piece best;
  for (int dropped = 0; curve.sizes.size() >= fewest_sizes; ++dropped) {
    const double penalty = protocol_penalty + dropped * outlier_penalty;
    if (penalty >= best.cost) break;
    const Line line = line_above(curve, floor);
    std::vector<double> squares;
    double cost = penalty;
    for (std::size_t i = 0; i < curve.sizes.size(); ++i)
      cost += squares.emplace_back(std::pow(std::log(line.at(curve.sizes[i]) / curve.times[i]), 2));
    if (cost < best.cost) best = {line, cost};
    if (std::ranges::max(squares) < outlier_penalty) break;
    const auto worst = std::ranges::max_element(squares) - squares.begin();
    curve.sizes.erase(curve.sizes.begin() + worst);
    curve.times.erase(curve.times.begin() + worst);
  }
  return best;
}

}  // namespace

bool is_ping_pong_on(const Measurement& row, Layout layout) {
  return row.pattern == Pattern::ping_pong && row.layout.ranks == layout.ranks &&
         row.layout.is_one_node() == layout.is_one_node();
}

std::vector<Protocol> find_protocols(std::span<const Measurement> measurements, Layout layout) {
  const auto [sizes, times] = make_curve(measurements, layout);
  if (sizes.size() < fewest_sizes) return {};
  const Line floor{std::ranges::min(times) / 2, times.back() / sizes.back() / 2};

  // The last piece of the cheapest way to cover each number of sizes, with the cost of all pieces.
  std::vector<Piece> ending(sizes.size() + 1);
  ending[0].cost = 0;
  for (std::size_t end = fewest_sizes; end <= sizes.size(); ++end) {
    for (std::size_t first = 0; first + fewest_sizes <= end; ++first) {
      if (std::isinf(ending[first].cost)) continue;
      const Piece piece = fit_piece(
          {{sizes.data() + first, sizes.data() + end}, {times.data() + first, times.data() + end}},
          floor);
      const double cost = ending[first].cost + piece.cost;
      if (cost < ending[end].cost) ending[end] = {piece.line, cost, first};
    }
  }

  std::vector<Protocol> protocols;
  for (std::size_t end = sizes.size(); end > 0; end = ending[end].first) {
    const std::size_t first = ending[end].first;
    const double from = first == 0 ? 0 : std::ceil(std::sqrt(sizes[first - 1] * sizes[first]));
    protocols.push_back({Bytes{static_cast<Count>(from)}, ending[end].line});
  }
  std::ranges::reverse(protocols);
  return protocols;
}

}  // namespace collsim::calibration
