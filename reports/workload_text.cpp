#include "collsim/reports/workload_text.hpp"

#include <set>

#include <fmt/core.h>

#include "collsim/reports/escape.hpp"
#include "collsim/reports/table.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::reports {
namespace {

std::vector<std::string> describe_critical_calls(const Row& row, bool lists_all) {
  std::vector<std::string> descriptions;
  for (const auto& [call, time] : row.breakdown->critical_path) {
    if (!lists_all && (call == "compute" || !descriptions.empty())) continue;
    descriptions.push_back(fmt::format("{}: {:.1f}%", call, 100 * time.value / row.time->value));
  }
  if (descriptions.empty()) descriptions.emplace_back();
  return descriptions;
}

}  // namespace

std::string format_breakdowns(std::span<const Row> rows, const FacetTable& facets,
                              bool lists_critical_path) {
  constexpr Table::Align right = Table::Align::right;
  std::vector<Table::Column> columns;
  columns.reserve(facets.keys.size());
  for (const std::string& key : facets.keys) columns.push_back({key});
  columns.insert(columns.end(),
                 {{"compute", right},
                  {"exposed comm.", right},
                  {"overlapped comm.", right},
                  {"ideal network", right},
                  {"recorded", right},
                  {lists_critical_path ? "critical path" : "largest call on the critical path"}});
  Table table{columns};
  bool has_rows = false;
  std::set<std::string> notes;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Row& row = rows[index];
    if (!row.breakdown || !row.time) continue;
    const WorkloadBreakdown& breakdown = *row.breakdown;
    has_rows = true;
    notes.insert_range(breakdown.notes);
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const std::string& key : facets.keys)
      cells.emplace_back(text_at(facets.of_row[index], key));
    const Seconds overlapped = breakdown.overlapped_communication;
    cells.insert(cells.end(),
                 {format_time(breakdown.compute), format_time(breakdown.exposed_communication),
                  overlapped > Seconds{} ? format_time(overlapped) : "",
                  format_time(breakdown.ideal_network_time),
                  breakdown.recorded_time ? format_time(*breakdown.recorded_time) : ""});
    for (std::string& call : describe_critical_calls(row, lists_critical_path)) {
      cells.resize(columns.size() - 1);
      cells.push_back(std::move(call));
      table.add_row(std::exchange(cells, {}));
    }
  }
  if (!has_rows) return {};
  std::string text = '\n' + table.text() + (notes.empty() ? "" : "\n");
  for (const std::string& note : notes) text += fmt::format("Note: {}.\n", printable(note));
  return text;
}

}  // namespace collsim::reports
