#include "collsim/reports/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "collsim/support/unit_text.hpp"

namespace collsim::reports {
namespace {

using Group = std::vector<std::size_t>;

/// Times closer than this differ only by rounding.
constexpr double tie = 1 + 1e-9;

/// The numbers below `count` that have equal keys, in the order in which the keys first appear.
/// A number without a key is left out.
template <class KeyOf>
std::vector<Group> group_by(std::size_t count, KeyOf key_of) {
  std::map<Facets, std::size_t> indices;
  std::vector<Group> groups;
  for (std::size_t i = 0; i < count; ++i) {
    const std::optional<Facets> key = key_of(i);
    if (!key) continue;
    const auto [entry, is_new] = indices.try_emplace(*key, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(i);
  }
  return groups;
}

double ratio(Seconds time, Seconds base) { return time == base ? 1 : time.value / base.value; }

/// Algorithms that are fastest over a run of neighbouring settings.
struct WinningRange {
  std::set<std::string_view> algorithms;
  Facet from;
  Facet to;

  std::string text() const {
    constexpr std::size_t max_named = 2;
    std::string names =
        algorithms.size() <= max_named + 1
            ? fmt::format("{}", fmt::join(algorithms, " = "))
            : fmt::format("{} and {} more", *algorithms.begin(), algorithms.size() - 1);
    if (from.text.empty()) return names;
    if (from == to) return fmt::format("{} at {}", names, describe({from}));
    return fmt::format("{} from {} to {}", names, from.text, describe({to}));
  }
};

void extend(std::vector<WinningRange>& winners, const WinningRange& next) {
  std::set<std::string_view> both;
  if (!winners.empty()) {
    std::ranges::set_intersection(winners.back().algorithms, next.algorithms,
                                  std::inserter(both, both.end()));
  }
  if (both.empty()) {
    winners.push_back(next);
  } else {
    winners.back() = {both, winners.back().from, next.to};
  }
}

}  // namespace

Comparison::Comparison(std::span<const Row> rows)
    : rows_{rows},
      facets_{rows},
      against_best_(rows.size()),
      against_first_(rows.size()),
      best_against_first_(rows.size()) {
  compare_algorithms();
  if (!rows.empty()) compare_variants();
}

void Comparison::compare_algorithms() {
  const auto setting = [&](std::size_t row) {
    return rows_[row].time ? std::optional{without(facets_.of_row[row], {"algorithm"})}
                           : std::nullopt;
  };
  for (const Group& rivals : group_by(rows_.size(), setting)) {
    Seconds best = *rows_[rivals.front()].time;
    for (const std::size_t row : rivals) best = std::min(best, *rows_[row].time);
    ties_.emplace_back();
    for (const std::size_t row : rivals) {
      const double slowdown = ratio(*rows_[row].time, best);
      if (slowdown <= tie) ties_.back().push_back(row);
      if (rivals.size() > 1) against_best_[row] = slowdown <= tie ? 1 : slowdown;
    }
    has_rivals_ = has_rivals_ || rivals.size() > 1;
  }
}

void Comparison::compare_variants() {
  // Rows are matched on what the first variant sweeps. The rest is what a variant changes.
  std::set<std::string> swept;
  for (const Row& row : rows_) {
    if (row.variant != first_variant()) break;
    for (const Coordinate& coordinate : row.point) swept.insert(coordinate.key);
  }
  const auto setting = [&](std::size_t row, bool with_algorithm) {
    Facets facets = facets_.of_row[row];
    std::erase_if(facets, [&](const Facet& facet) {
      return facet.key == "algorithm" ? !with_algorithm
                                      : facet.key == "variant" || !swept.contains(facet.key);
    });
    return facets;
  };
  std::map<Facets, Seconds> times;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    if (!rows_[row].time) continue;
    const Seconds time = *rows_[row].time;
    if (rows_[row].variant == first_variant()) {
      for (const bool with_algorithm : {true, false}) {
        Seconds& fastest = times.try_emplace(setting(row, with_algorithm), time).first->second;
        fastest = std::min(fastest, time);
      }
    } else if (const auto fastest = times.find(setting(row, false)); fastest != times.end()) {
      const auto same = times.find(setting(row, true));
      against_first_[row] = ratio(time, (same != times.end() ? same : fastest)->second);
      if (against_best_[row].value_or(1) == 1)
        best_against_first_[row] = ratio(time, fastest->second);
    }
  }
}

std::vector<std::pair<std::string, std::size_t>> Comparison::winners() const {
  if (!has_rivals_) return {};
  const bool by_size = std::ranges::contains(facets_.keys, "size");
  const std::string axis = by_size ? "size" : "ranks";
  const auto context = [&](std::size_t setting) {
    return without(facets_.of_row[ties_[setting].front()], {"algorithm", axis});
  };
  std::vector<std::pair<std::string, std::size_t>> sentences;
  for (Group settings : group_by(ties_.size(), context)) {
    std::ranges::sort(settings, {}, [&](std::size_t setting) {
      const Row& row = rows_[ties_[setting].front()];
      return std::pair{row.size.value, row.ranks};
    });
    std::vector<WinningRange> winners;
    for (const std::size_t setting : settings) {
      const Facet at{axis, std::string{text_at(facets_.of_row[ties_[setting].front()], axis)}};
      WinningRange next{.from = at, .to = at};
      for (const std::size_t row : ties_[setting])
        next.algorithms.insert(text_at(facets_.of_row[row], "algorithm"));
      extend(winners, next);
    }
    const std::string where = describe(context(settings.front()));
    std::string sentence = where.empty() ? "Fastest: " : fmt::format("Fastest ({}): ", where);
    for (const WinningRange& range : winners)
      sentence += (&range == winners.data() ? "" : "; ") + range.text();
    const std::size_t row = ties_[settings.front()].front();
    if (settings.size() == 1) sentence += ", in " + format_time(*rows_[row].time);
    sentences.emplace_back(sentence + '.', row);
  }
  return sentences;
}

std::string Comparison::range_of(std::span<const std::optional<double>> ratios,
                                 std::span<const std::size_t> rows,
                                 std::initializer_list<std::string_view> unsaid) const {
  Group known;
  std::ranges::copy_if(rows, std::back_inserter(known),
                       [&](std::size_t row) { return ratios[row] && std::isfinite(*ratios[row]); });
  if (known.empty()) return {};
  const auto [least, most] =
      std::ranges::minmax(known, {}, [&](std::size_t row) { return *ratios[row]; });
  std::string low = format_ratio(*ratios[least]);
  const std::string high = format_ratio(*ratios[most]);
  if (low == high) return low;
  const auto describe_row = [&](std::size_t row) {
    return describe(without(facets_.of_row[row], unsaid));
  };
  return fmt::format("from {} ({}) to {} ({})", low, describe_row(least), high, describe_row(most));
}

std::vector<std::string> Comparison::variants() const {
  const auto variant = [&](std::size_t row) -> std::optional<Facets> {
    if (!against_first_[row] || !std::isfinite(*against_first_[row])) return std::nullopt;
    return Facets{{"variant", rows_[row].variant}};
  };
  std::vector<std::string> sentences;
  for (const Group& rows : group_by(rows_.size(), variant)) {
    const std::string best = range_of(best_against_first_, rows, {"variant", "algorithm"});
    const bool has_choice = has_rivals_ && !best.empty();
    std::string sentence =
        fmt::format("Time of {} against {}{}: {}.", rows_[rows.front()].variant, first_variant(),
                    has_choice ? ", each with its fastest algorithm" : "",
                    best.empty() ? range_of(against_first_, rows, {"variant"}) : best);
    if (has_choice && rows.size() > 1)
      sentence +=
          fmt::format(" Algorithm by algorithm: {}.", range_of(against_first_, rows, {"variant"}));
    sentences.push_back(std::move(sentence));
  }
  return sentences;
}

std::vector<VariantGain> Comparison::compute_variant_gains() const {
  // Algorithms that tie count once.
  const auto get_variant = [&](std::size_t setting) -> std::optional<Facets> {
    const std::size_t row = ties_[setting].front();
    if (!std::isnormal(best_against_first_[row].value_or(0))) return std::nullopt;
    return Facets{{"variant", rows_[row].variant}};
  };
  std::vector<VariantGain> gains;
  for (const Group& settings : group_by(ties_.size(), get_variant)) {
    std::vector<double> speedups;
    speedups.reserve(settings.size());
    double log_sum = 0;
    for (const std::size_t setting : settings) {
      speedups.push_back(1 / *best_against_first_[ties_[setting].front()]);
      log_sum += std::log(speedups.back());
    }
    const auto [minimum, maximum] = std::ranges::minmax(speedups);
    gains.push_back({rows_[ties_[settings.front()].front()].variant, settings.size(),
                     std::exp(log_sum / static_cast<double>(settings.size())), minimum, maximum});
  }
  return gains;
}

std::string tally(std::span<const Row> rows) {
  using enum Verdict;
  std::vector<std::string> counts;
  for (const Verdict verdict : {failed, passed, unchecked, not_applicable}) {
    const auto count = std::ranges::count(rows, verdict, &Row::verdict);
    if (count == 0) continue;
    counts.push_back(fmt::format("{} {}", count,
                                 verdict == not_applicable ? "not applicable" : name_of(verdict)));
  }
  return fmt::format("{} point{}{}{}.", rows.size(), rows.size() == 1 ? "" : "s",
                     rows.empty() ? "" : ": ", fmt::join(counts, ", "));
}

std::string format_ratio(double ratio) {
  if (!std::isfinite(ratio)) return "n/a";
  return fmt::format("{:.{}f}x", ratio, ratio >= 100 ? 0 : ratio >= 10 ? 1 : ratio >= 0.1 ? 2 : 3);
}

}  // namespace collsim::reports
