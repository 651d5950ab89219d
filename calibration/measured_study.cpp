#include "collsim/calibration/measured_study.hpp"

#include <set>
#include <tuple>

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::calibration {
namespace {

using Key = std::tuple<Collective, std::string, Layout, Bytes>;

Key key_of(const Selection& selection, Layout layout, Bytes size) {
  layout.ranks_per_node = std::min(layout.ranks_per_node, layout.ranks);
  return {selection.algorithm->collective, to_string(selection), layout, size};
}

/// Whether it is what a benchmark times: one algorithm's call, with equal blocks.
bool is_plain(const scenarios::Point& point) {
  const CollectiveSpec& call = point.spec;
  return call.communicator() == CommunicatorKind::intra && point.communicators.count == 1 &&
         call.calls == 1 && call.counts.empty() && call.spread == Spread::equal && !call.chain;
}

/// A log names no algorithm where the library chose one.
Selection get_logged_selection(const scenarios::Point& point) {
  const CollectiveSpec& call = point.spec;
  if (!point.library) return call.selection;
  if (point.library->options.contains("algorithm"))
    return libraries::unwrap_selection(call.selection);
  return parse_selection(call.collective, call.communicator(), automatic_name);
}

/// The call without its algorithm.
std::string call_of(const Row& row) {
  Coordinates others = row.point;
  std::erase_if(others, [](const Coordinate& coordinate) {
    return coordinate.key == "algorithm" || coordinate.key.starts_with("algorithm.");
  });
  return to_string(others);
}

std::string algorithm_of(const Row& row) {
  return row.parameters.empty() ? row.algorithm
                                : fmt::format("{} {}", row.algorithm, to_string(row.parameters));
}

}  // namespace

MeasuredStudy::MeasuredStudy(const scenarios::Scenario& scenario,
                             std::span<const std::string> paths) {
  std::map<std::size_t, Key> keys;
  std::set<int> ranks;
  std::set<int> shares;
  std::set<Collective> collectives;
  for (std::size_t index = 0; index < scenario.size(); ++index) {
    const scenarios::Point point = scenario.point(index);
    if (!is_plain(point)) continue;
    const Layout layout{point.spec.ranks(), point.placement.ranks_per_node};
    keys.emplace(index, key_of(get_logged_selection(point), layout, point.size));
    ranks.insert(layout.ranks);
    collectives.insert(point.spec.collective);
    shares.insert(layout.ranks_per_node);
  }
  const Layout assumed{ranks.size() == 1 ? *ranks.begin() : 0,
                       shares.size() == 1 ? *shares.begin() : 1};
  const Measurements measurements = read_measurements(
      paths, assumed, collectives.size() == 1 ? std::optional{*collectives.begin()} : std::nullopt);
  remarks_ = left_out_text(measurements);

  std::map<Key, std::vector<double>> times;
  for (const Measurement& row : measurements.rows) {
    if (row.pattern == Pattern::collective)
      times[key_of(row.selection, row.layout, row.size)].push_back(row.time.value);
  }
  for (const auto& [index, key] : keys) {
    if (const auto found = times.find(key); found != times.end())
      by_point_.emplace(index, Seconds{reports::quantile(found->second, 0.5)});
  }
  if (!by_point_.empty()) return;
  if (times.empty())
    throw InputError{"--measured: no collective was measured; give timings of one"};
  const auto& [collective, algorithm, layout, size] = times.begin()->first;
  throw InputError{fmt::format(
      "--measured: no point of {} was measured; add one, such as {} by {} of {} on {} ranks, {} a "
      "node",
      scenario.path(), name_of(collective), algorithm, format_size(size), layout.ranks,
      layout.ranks_per_node)};
}

std::vector<reports::Pairing> MeasuredStudy::beside(std::span<const Row> rows) const {
  std::vector<reports::Pairing> pairings;
  for (const Row& row : rows) {
    const auto measured = by_point_.find(row.index);
    if (row.time && measured != by_point_.end())
      pairings.push_back({row.index, call_of(row), algorithm_of(row), *row.time, measured->second});
  }
  return pairings;
}

}  // namespace collsim::calibration
