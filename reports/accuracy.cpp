#include "collsim/reports/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "collsim/reports/escape.hpp"
#include "collsim/reports/table.hpp"
#include "collsim/results/results_json.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::reports {
namespace {

Quantiles quantiles_of(const std::vector<double>& values) {
  if (values.empty()) return {};
  return {values.size(), quantile(values, 0.5), quantile(values, 0.9)};
}

Json quantiles_to_json(const Quantiles& quantiles) {
  if (quantiles.count == 0) return nullptr;
  return {{"count", quantiles.count}, {"median", quantiles.median}, {"p90", quantiles.p90}};
}

std::vector<std::string> cells_of(const Pairing& pairing) {
  return {pairing.call, pairing.algorithm, format_time(pairing.predicted),
          format_time(pairing.measured), fmt::format("{:+.1f}%", 100 * pairing.error())};
}

std::vector<Table::Column> columns() {
  constexpr auto right = Table::Align::right;
  return {{"point"}, {"algorithm"}, {"predicted", right}, {"measured", right}, {"error", right}};
}

struct Contestant {
  Seconds predicted;
  std::vector<double> measured;
};

/// An algorithm that was measured several times competes with its median.
double regret_of(const std::map<std::string_view, Contestant>& algorithms) {
  std::vector<std::pair<Seconds, double>> times;
  times.reserve(algorithms.size());
  for (const auto& [name, one] : algorithms)
    times.emplace_back(one.predicted, quantile(one.measured, 0.5));
  // A tie goes to the first by name: the measurements must not break it.
  const auto chosen = std::ranges::min(times, {}, &std::pair<Seconds, double>::first);
  const auto best = std::ranges::min(times, {}, &std::pair<Seconds, double>::second);
  return chosen.second / best.second - 1;
}

}  // namespace

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double place = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   place - std::floor(place));
}

std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

Accuracy accuracy_of(std::span<const Pairing> pairings) {
  std::vector<double> errors;
  std::map<std::string_view, std::map<std::string_view, Contestant>> calls;
  for (const Pairing& pairing : pairings) {
    errors.push_back(std::abs(pairing.error()));
    Contestant& contestant = calls[pairing.call][pairing.algorithm];
    contestant.predicted = pairing.predicted;
    contestant.measured.push_back(pairing.measured.value);
  }
  std::vector<double> regrets;
  for (const auto& [call, algorithms] : calls) {
    if (algorithms.size() > 1) regrets.push_back(regret_of(algorithms));
  }
  return {quantiles_of(errors), quantiles_of(regrets)};
}

std::string summary_of(const Accuracy& accuracy) {
  const auto sentence = [](std::string_view what, std::string_view over, const Quantiles& of) {
    return fmt::format("{} over {} {}{}: median {}, 90th percentile {}.", what, of.count, over,
                       of.count == 1 ? "" : "s", percent(of.median), percent(of.p90));
  };
  std::string error = sentence("Error", "time", accuracy.error);
  if (accuracy.regret.count == 0) return error;
  return error + ' ' + sentence("Regret", "choice", accuracy.regret);
}

std::string accuracy_text(std::span<const Pairing> pairings) {
  if (pairings.empty()) return "\nNo point that ran has both a time and a measurement.\n";
  Table table{columns()};
  for (const Pairing& pairing : pairings) table.add_row(cells_of(pairing));
  return fmt::format("\nAgainst measurements\n\n{}\n{}\n", table.text(),
                     summary_of(accuracy_of(pairings)));
}

std::string measured_results_json(const Results& results, std::span<const Pairing> pairings) {
  if (pairings.empty()) return results_json(results);
  Json points = Json::array();
  for (const Pairing& pairing : pairings) {
    points.push_back({{"index", pairing.index},
                      {"measured_s", pairing.measured.value},
                      {"error", pairing.error()}});
  }
  const Accuracy accuracy = accuracy_of(pairings);
  return results_json(results, {{"error", quantiles_to_json(accuracy.error)},
                                {"regret", quantiles_to_json(accuracy.regret)},
                                {"points", std::move(points)}});
}

std::string accuracy_html(std::span<const Pairing> pairings) {
  std::string rows = "<tr>";
  for (const Table::Column& column : columns()) rows += "<th>" + column.heading + "</th>";
  for (const Pairing& pairing : pairings) {
    rows += "</tr>\n<tr>";
    for (const std::string& cell : cells_of(pairing))
      rows += "<td>" + escape_markup(cell) + "</td>";
  }
  return fmt::format(
      R"(<section id="measured"><h2>Against measurements</h2><p>{}</p><details{}>)"
      R"(<summary>Each point</summary><div class="scroll"><table class="tight">{}</tr></table>)"
      "</div></details></section>",
      summary_of(accuracy_of(pairings)), pairings.size() <= 40 ? " open" : "", rows);
}

}  // namespace collsim::reports
