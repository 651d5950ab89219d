#include "collsim/tuning/search.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"

namespace collsim::tuning {
namespace {

constexpr auto assumption_names =
    std::to_array<std::string_view>({"commutative", "same-types", "send-arguments"});
constexpr auto assumption_meanings = std::to_array<std::string_view>(
    {"every op commutes", "all ranks of a call pass the same predefined datatype",
     "every rank passes the true send count and type, even where MPI ignores them"});

/// A smaller gain is not worth a rule.
constexpr double min_gain = 1.02;
/// Inside one node a library's time also depends on the caches, which are not simulated.
constexpr double min_gain_within_node = 1.2;

bool is_faster(Seconds time, const std::optional<Timing>& other, double gain = min_gain) {
  return !other || time * gain < other->time;
}

bool is_within_one_node(const CollectiveSpec& call) {
  return !call.nodes.empty() && std::ranges::count(call.nodes, call.nodes.front()) == call.ranks();
}

/// The times of one algorithm, or of the default, over the points of a cell.
struct Tally {
  Selection selection;
  Seconds total;
  int points = 0;

  void add(const Selection& timed, Seconds time) {
    selection = timed;
    total += time;
    ++points;
  }

  /// Nothing unless it ran at all the points.
  std::optional<Timing> mean_of(int all) const {
    return points == all ? std::optional{Timing{selection, total * (1.0 / all)}} : std::nullopt;
  }
};

}  // namespace

Assumption parse_assumption(std::string_view name) {
  return static_cast<Assumption>(index_of_name("assumption", name, assumption_names));
}

std::string_view name_of(Assumption assumption) {
  return assumption_names.at(static_cast<std::size_t>(assumption));
}

std::string_view meaning_of(Assumption assumption) {
  return assumption_meanings.at(static_cast<std::size_t>(assumption));
}

/// The points that differ only in what a rule cannot see, such as the platform or the root.
struct Search::Cell {
  std::vector<std::size_t> point_indices;
  double required_gain = min_gain;
  Tally by_default;
  std::map<std::string, Tally> offered;
};

std::vector<Selection> Search::offers(const Point& point) const {
  const CollectiveSpec& call = point.spec;
  std::vector<Selection> offered;
  const bool is_empty = point.size == Bytes{} && call.collective != Collective::barrier;
  if (is_empty || call.ranks() == 1) return offered;
  for (const Algorithm* algorithm : target_.get_algorithms(call.collective))
    offered.append_range(target_.offers(*algorithm, point));
  return offered;
}

std::vector<Selection> Search::candidates(const Point& point) const {
  const CollectiveSpec& call = point.spec;
  if (call.chain || call.selection.algorithm->name != automatic_name)
    throw InputError{R"(tune tries the algorithms itself; remove "algorithm" and "chain")"};
  if (call.communicator() == CommunicatorKind::inter)
    throw InputError{R"(rules are for intra-communicators; give "ranks" in place of "groups")"};
  if (point.mode != Mode::blocking)
    throw InputError{R"(rules are made for blocking calls; remove "mode")"};
  if (!target_.obstacle(call.collective).empty()) return {call.selection};

  std::vector<Selection> all = offers(point);
  const Selection usual = target_.default_at(point).value_or(all.empty() ? call.selection : all[0]);
  if (!std::ranges::contains(all, usual)) all.push_back(usual);
  for (Selection& selection : all) selection = get_timed_version(selection, point);
  return all;
}

Selection Search::get_timed_version(const Selection& selection, const Point& point) const {
  const libraries::Library* library = target_.get_library();
  if (library == nullptr || !library->has_algorithm(*selection.algorithm)) return selection;
  return libraries::LibraryChoice{library}.force(selection).select(point.spec, point.mode,
                                                                   point.platform);
}

Assumptions Search::missing_for(const Selection& selection) const {
  Assumptions missing = target_.needs(selection);
  std::erase_if(missing, [&](Assumption each) { return assumed_.contains(each); });
  return missing;
}

void Search::decide(const Cell& cell, Outcome& outcome) const {
  const int point_count = static_cast<int>(cell.point_indices.size());
  outcome.point_indices = cell.point_indices;
  outcome.by_default = cell.by_default.mean_of(point_count);
  std::optional<Timing> safe;
  std::optional<Timing> unsafe;
  for (const auto& [name, tally] : cell.offered) {
    const auto timing = tally.mean_of(point_count);
    if (!timing || !is_faster(timing->time, outcome.by_default, cell.required_gain)) continue;
    auto& best = missing_for(timing->selection).empty() ? safe : unsafe;
    if (!best || timing->time < best->time) best = timing;
  }
  if (unsafe && is_faster(unsafe->time, safe)) {
    outcome.withheld = unsafe;
    outcome.missing = missing_for(unsafe->selection);
  }
  // An unknown default may be the very algorithm that is withheld, and a rule would then lose.
  if (outcome.by_default || !outcome.withheld) outcome.chosen = safe;
}

std::vector<Outcome> Search::outcomes(const scenarios::Scenario& scenario,
                                      std::span<const Row> rows) const {
  std::map<std::tuple<Collective, int, Bytes>, Cell> cells;
  for (const Row& row : rows) {
    if (!target_.obstacle(row.collective).empty()) continue;
    const Point point = scenario.point(row.index);
    const auto is_timed_here = [&](const Selection& selection) {
      return get_timed_version(selection, point) == point.spec.selection;
    };
    const std::vector<Selection> offered = offers(point);
    Cell& cell = cells[{row.collective, row.ranks, row.size}];
    if (offered.empty() || is_timed_here(offered.front())) cell.point_indices.push_back(row.index);
    if (target_.get_library() != nullptr && is_within_one_node(point.spec))
      cell.required_gain = min_gain_within_node;
    if (!row.time) continue;
    if (const auto usual = target_.default_at(point); usual && is_timed_here(*usual))
      cell.by_default.add(*usual, *row.time);
    if (const auto match = std::ranges::find_if(offered, is_timed_here); match != offered.end())
      cell.offered[to_string(*match)].add(*match, *row.time);
  }
  std::vector<Outcome> found;
  for (const auto& [key, cell] : cells) {
    const auto& [collective, ranks, size] = key;
    decide(cell, found.emplace_back(Outcome{collective, ranks, size}));
  }
  return found;
}

std::vector<Rules> rules_of(std::span<const Outcome> outcomes) {
  std::vector<Rules> all;
  for (auto at = outcomes.begin(); at != outcomes.end(); ++at) {
    if (!at->chosen) continue;
    const auto other_ranks = std::find_if(at, outcomes.end(), [&](const Outcome& later) {
      return later.collective != at->collective || later.ranks != at->ranks;
    });
    const bool has_more =
        other_ranks != outcomes.end() && other_ranks->collective == at->collective;
    const Bytes until = at + 1 != other_ranks ? at[1].size : std::max(at->size * 2, Bytes{1});

    if (all.empty() || all.back().collective != at->collective) all.push_back({at->collective});
    std::vector<Bracket>& brackets = all.back().brackets;
    if (brackets.empty() || brackets.back().from != at->ranks)
      brackets.push_back({at->ranks, has_more ? other_ranks->ranks : 2 * at->ranks});
    std::vector<Band>& bands = brackets.back().bands;
    const Selection& selection = at->chosen->selection;
    if (!bands.empty() && bands.back().until == at->size && bands.back().selection == selection) {
      bands.back().until = until;
    } else {
      bands.push_back({at->size, until, selection});
    }
  }
  return all;
}

}  // namespace collsim::tuning
