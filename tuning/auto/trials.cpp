#include "collsim/tuning/auto/trials.hpp"

#include <algorithm>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/support/error.hpp"

namespace collsim::tuning {
namespace {

std::string call_name(Coordinates point) {
  std::erase_if(point, [](const Coordinate& each) { return each.key.starts_with("algorithm"); });
  return to_string(point);
}

std::size_t index_in(std::vector<Selection>& candidates, const Selection& selection) {
  const std::size_t index = std::ranges::find(candidates, selection) - candidates.begin();
  if (index == candidates.size()) candidates.push_back(selection);
  return index;
}

}  // namespace

Seconds Trials::Call::best_time() const {
  return std::ranges::min(results, {}, &Result::time).time;
}

void add_trials(const scenarios::Scenario& scenario, std::span<const Row> rows,
                TrialsByTable& tables) {
  std::map<std::string, std::pair<Trials*, std::size_t>> places;
  for (const Row& row : rows) {
    if (!row.time || *row.time == Seconds{}) continue;
    const CollectiveSpec spec = scenario.point(row.index).spec;
    if (spec.chain)
      throw InputError{scenario.path() + R"(: auto is fitted to algorithms; remove "chain")"};
    const auto [place, is_new] = places.try_emplace(call_name(row.point));
    auto& [trials, call] = place->second;
    if (is_new) {
      const algorithms::SelectionFeatures features{RankCalls{spec}.facts()};
      trials = &tables[{row.collective, features.layout}];
      call = trials->calls.size();
      trials->calls.push_back({features.measures});
    }
    trials->calls[call].results.push_back(
        {index_in(trials->candidates, spec.selection), *row.time, row.messages});
  }
}

}  // namespace collsim::tuning
