#include "collsim/calibration/residuals.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "collsim/calibration/predict.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/reports/table.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::calibration {
namespace {

constexpr std::size_t outliers_shown = 3;

}  // namespace

Residuals::Residuals(const platform::Description& cluster, std::span<const Measurement> rows)
    : rows_{rows} {
  for (const Prediction& prediction : predict(cluster, rows)) {
    const Measurement& row = rows[pairings_.size()];
    pairings_.push_back(
        {.index = pairings_.size(),
         .call = fmt::format("{} of {} on {} ranks, {} a node", row.benchmark(),
                             format_size(row.size), row.layout.ranks, row.layout.ranks_per_node),
         .algorithm = get_algorithm_name(row, cluster),
         .predicted = prediction.time,
         .measured = row.time});
  }
}

std::string Residuals::text() const {
  std::map<std::string_view, std::vector<reports::Pairing>> by_benchmark;
  std::multimap<double, std::size_t, std::greater<>> outliers;
  for (const reports::Pairing& pairing : pairings_) {
    by_benchmark[rows_[pairing.index].benchmark()].push_back(pairing);
    const double doublings = std::abs(std::log2(1 + pairing.error()));
    if (doublings > 1) outliers.emplace(doublings, pairing.index);
  }
  constexpr auto right = reports::Table::Align::right;
  reports::Table table{
      {{"benchmark"}, {"rows", right}, {"median error", right}, {"90th percentile", right}}};
  for (const auto& [benchmark, pairings] : by_benchmark) {
    const reports::Accuracy accuracy = reports::accuracy_of(pairings);
    table.add_row({std::string{benchmark}, std::to_string(pairings.size()),
                   reports::percent(accuracy.error.median), reports::percent(accuracy.error.p90)});
  }
  std::string text = table.text() + reports::summary_of(reports::accuracy_of(pairings_)) + '\n';
  if (outliers.empty()) return text;
  text +=
      fmt::format("Rows that are off by a factor of over 2: {}. The furthest:\n", outliers.size());
  std::size_t shown = 0;
  for (const auto& [doublings, index] : outliers) {
    if (++shown > outliers_shown) break;
    const reports::Pairing& pairing = pairings_[index];
    text += fmt::format("  {}:{}: {}: measured {}, predicted {}\n",
                        reports::printable(rows_[index].file), rows_[index].line, pairing.call,
                        format_time(pairing.measured), format_time(pairing.predicted));
  }
  return text;
}

std::string Residuals::csv(std::string_view set) const {
  std::string text;
  for (const reports::Pairing& pairing : pairings_) {
    const Measurement& row = rows_[pairing.index];
    text += fmt::format("{},{},{},{},{},{},{},{},{:.6g},{:.6g}\n", set, reports::csv_text(row.file),
                        row.line, row.benchmark(), reports::csv_text(pairing.algorithm),
                        row.layout.ranks, row.layout.ranks_per_node, row.size.value,
                        pairing.measured.value, pairing.predicted.value);
  }
  return text;
}

}  // namespace collsim::calibration
