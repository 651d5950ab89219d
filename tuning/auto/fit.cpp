#include "collsim/tuning/auto/fit.hpp"

#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "collsim/algorithms/auto/rules.hpp"
#include "collsim/support/error.hpp"
#include "collsim/tuning/auto/regions.hpp"

namespace collsim::tuning {
namespace {

using algorithms::Layout;
using algorithms::Measures;
using algorithms::Rule;

constexpr auto layout_names =
    std::to_array<std::string_view>({"one_node", "one_per_node", "shared_nodes", "inter"});

/// Losses are logarithms of a time over the best one. A gap counts four times beyond this.
constexpr double small_gap = 0.07;
/// That of a candidate which was not timed on a call, or cannot serve it.
constexpr double absence = 8;
/// Of two that are level, the one with fewer messages is the quicker to simulate, and to trust.
constexpr double loss_per_log_message = 0.004;
constexpr double price_of_a_rule = 0.25;

/// Up to the next 2^k or 1.5 * 2^k, so that rules have round bounds.
Count rounded_up(Count size) {
  const auto power = static_cast<Count>(std::bit_ceil(static_cast<std::uint64_t>(size)));
  return size <= power / 4 * 3 ? power / 4 * 3 : power;
}

bool is_eligible(const Selection& selection, Layout layout) {
  const Algorithm& algorithm = *selection.algorithm;
  // Where there is one level, an algorithm for two would hand the whole call back to `auto`.
  const bool has_levels =
      std::ranges::contains(algorithm.parameters, Parameter::Kind::algorithm, &Parameter::kind);
  const Algorithm& automatic =
      find_algorithm(algorithm.collective, algorithm.communicator, automatic_name);
  return &algorithm != &automatic && !algorithm.is_plugged_in &&
         (!has_levels || layout == Layout::shared_nodes) &&
         (selection.same_bits() || !automatic.same_bits);
}

Sample sample_of(const Trials::Call& call, std::size_t candidates) {
  Sample sample{call.measures, Losses(absence, candidates)};
  Count& size = sample.measures[static_cast<std::size_t>(algorithms::Measure::size)];
  size = rounded_up(size);
  const Seconds best = call.best_time();
  const Count fewest = std::ranges::min(call.results, {}, &Trials::Result::messages).messages;
  for (const auto& [candidate, time, messages] : call.results) {
    const double gap = std::log(time.value / best.value);
    const double traffic =
        std::log(static_cast<double>(messages + 1) / static_cast<double>(fewest + 1));
    sample.losses[candidate] = std::min(
        absence, gap + 3 * std::max(0.0, gap - small_gap) + loss_per_log_message * traffic);
  }
  return sample;
}

std::string line_of(const Rule& rule) {
  std::vector<std::string> bounds;
  for (const Count bound : rule.at_most)
    bounds.push_back(bound == algorithms::any ? "any" : std::to_string(bound));
  return fmt::format("{{{}, {}, {{{}}}, \"{}\"{}}},\n", name_of(rule.collective),
                     layout_names.at(static_cast<std::size_t>(rule.layout)),
                     fmt::join(bounds, ", "), rule.choice,
                     rule.otherwise.empty() ? "" : fmt::format(", \"{}\"", rule.otherwise));
}

std::string fitted_lines(Collective collective, Layout layout, const Trials& trials) {
  // Added to the losses, these rule out what may not be a first choice, or a second.
  constexpr double barred = 1e6;
  const std::size_t count = trials.candidates.size();
  Losses ineligible(count);
  Losses conditional(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Selection& candidate = trials.candidates[i];
    ineligible[i] = is_eligible(candidate, layout) ? 0 : barred;
    conditional[i] = candidate.algorithm->needs.empty() ? 0 : barred;
  }
  if ((ineligible + conditional).min() > 0) {
    throw InputError{fmt::format(
        R"({}: auto needs an algorithm with no preconditions to fall back on; try "algorithm": "all")",
        name_of(collective))};
  }

  std::vector<Sample> samples;
  for (const Trials::Call& call : trials.calls)
    samples.emplace_back(sample_of(call, trials.candidates.size())).losses += ineligible;
  const auto best_by = [&](const Losses& losses) {
    return to_string(trials.candidates[least_of(losses)]);
  };
  // From the last, since a rule is needless if the next one says the same of all its calls.
  std::string lines;
  Measures next_bounds{};
  std::pair<std::string, std::string> next_choices;
  std::vector<Region> regions = regions_of(samples, price_of_a_rule);
  std::ranges::reverse(regions);
  for (const auto& [at_most, losses] : regions) {
    std::pair choices{best_by(losses), best_by(losses + conditional)};
    if (choices.second == choices.first) choices.second.clear();
    if (choices == next_choices && Rule{.at_most = next_bounds}.covers(at_most)) continue;
    lines.insert(0, line_of({collective, layout, at_most, choices.first, choices.second}));
    next_bounds = at_most;
    next_choices = choices;
  }
  return lines;
}

}  // namespace

std::string auto_rules(const TrialsByTable& tables) {
  std::string text =
      "// Written by `collsim tune --format auto`: see scripts/fit-auto.\n"
      "// Bounds: ranks, nodes, ranks per node, vacancies, largest factor of the ranks, bytes.\n";
  for (const Collective collective : all_collectives()) {
    for (const Layout layout : algorithms::all_layouts) {
      if (const auto trials = tables.find({collective, layout}); trials != tables.end()) {
        text += fitted_lines(collective, layout, trials->second);
      } else {
        for (const Rule& rule : algorithms::rules_for(collective, layout)) text += line_of(rule);
      }
    }
  }
  return text;
}

}  // namespace collsim::tuning
