#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "collsim/reports/comparison.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/reports/study.hpp"
#include "collsim/reports/table.hpp"
#include "collsim/reports/workload_text.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::reports {
namespace {

using enum Table::Align;

constexpr std::size_t max_lines = 12;

std::string percent(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

std::string describe_server(const Row& row) {
  const DispatchResult& dispatch_result = row.dispatch_result;
  if (dispatch_result.served_by == row.algorithm) return "";
  return dispatch_result.how.empty()
             ? dispatch_result.served_by
             : fmt::format("{} ({})", dispatch_result.served_by, dispatch_result.how);
}

std::string note_of(const Row& row) {
  if (row.verdict == Verdict::not_applicable) return row.reason;
  std::vector<std::string> notes;
  if (row.verdict == Verdict::failed) notes.push_back(row.failure);
  if (const auto& ends = row.call_ends; !ends.empty()) {
    const Seconds later =
        (ends.back() - ends.front()) * (1.0 / static_cast<double>(ends.size() - 1));
    notes.push_back(
        fmt::format("first call {}, then {} each", format_time(ends.front()), format_time(later)));
  }
  if (!row.communicator_ends.empty()) {
    notes.push_back((row.workload.empty() ? "first communicator done at " : "first job done at ") +
                    format_time(std::ranges::min(row.communicator_ends)));
  }
  for (const Decline& decline : row.dispatch_result.declined) {
    notes.push_back(fmt::format("{} declined{}{}: {}", decline.component,
                                decline.nested_in.empty() ? "" : " ", decline.nested_in,
                                decline.reason));
  }
  return fmt::format("{}", fmt::join(notes, "; "));
}

std::vector<std::string> explanation_of(const Row& row) {
  if (!row.explanation || *row.time == Seconds{})
    return std::vector<std::string>(time_parts.size() + 3);
  const auto& [split, links, bound, bound_resource] = *row.explanation;
  std::vector<std::string> cells;
  cells.reserve(time_parts.size() + 3);
  for (const auto& [name, part] : time_parts) {
    cells.push_back(split.*part == Seconds{} ? "" : percent((split.*part).value / row.time->value));
  }
  cells.push_back(bound > Seconds{} ? format_ratio(row.time->value / bound.value) : "");
  cells.push_back(bound_resource);
  cells.push_back(
      links.empty() ? "" : fmt::format("{} {}", links[0].name, percent(links[0].utilisation)));
  return cells;
}

std::vector<std::string> cells_of(const Row& row, const Comparison& comparison,
                                  std::size_t position, bool explains) {
  std::vector<std::string> cells;
  for (const std::string& key : comparison.facets().keys) {
    cells.emplace_back(text_at(comparison.facets().of_row[position], key));
  }
  const auto best = comparison.against_best(position);
  const auto first = comparison.against_first(position);
  const auto bandwidths = bandwidths_of(row);
  cells.insert(
      cells.end(),
      {row.time ? format_time(*row.time) : "",
       row.spread ? format_time(row.spread->minimum) + " .. " + format_time(row.spread->maximum)
                  : "",
       best == 1.0 ? "best"
       : best      ? format_ratio(*best)
                   : "",
       first ? format_ratio(*first) : "", bandwidths ? format_rate(bandwidths->bus) : "",
       row.time ? std::to_string(row.messages) : ""});
  std::ranges::move(explanation_of(explains ? row : Row{}), std::back_inserter(cells));
  cells.insert(cells.end(),
               {describe_server(row), std::string{name_of(row.verdict)}, note_of(row)});
  return cells;
}

std::string table_of(std::span<const Row> rows, const Comparison& comparison, bool explains) {
  const FacetTable& facets = comparison.facets();
  std::vector<Table::Column> columns;
  columns.reserve(facets.keys.size());
  for (const std::string& key : facets.keys)
    columns.push_back({key, key == "ranks" || key == "size" ? right : left});
  columns.insert(columns.end(), {{"time", right},
                                 {"min .. max", right},
                                 {"vs best", right},
                                 {"vs " + comparison.first_variant(), right},
                                 {"bus bw", right},
                                 {"messages", right}});
  for (const auto& [name, part] : time_parts) columns.push_back({std::string{name}, right});
  columns.insert(
      columns.end(),
      {{"vs bound", right}, {"bound by"}, {"busiest link"}, {"served by"}, {"verdict"}, {"note"}});

  Table table{std::move(columns)};
  const auto setting = [&](std::size_t row) { return without(facets.of_row[row], {"algorithm"}); };
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const bool ends_contest =
        row > 1 && setting(row) != setting(row - 1) && setting(row - 1) == setting(row - 2);
    if (ends_contest) table.add_gap();
    table.add_row(cells_of(rows[row], comparison, row, explains));
  }
  return table.text();
}

std::string paragraph(const std::vector<std::string>& lines, std::string_view rest) {
  std::string text;
  for (std::size_t i = 0; i < std::min(lines.size(), max_lines); ++i)
    text += printable(lines[i]) + '\n';
  if (lines.size() > max_lines)
    text += fmt::format("... and {} more: see {}.\n", lines.size() - max_lines, rest);
  return text.empty() ? text : '\n' + text;
}

std::vector<std::string> failures_in(std::span<const Row> rows) {
  std::vector<std::string> failures;
  for (const Row& row : rows) {
    if (row.verdict != Verdict::failed) continue;
    failures.push_back(fmt::format("FAILED {}\n  {}: {}{}{}", describe(facets_of(row)), row.failure,
                                   row.reason,
                                   row.reproduce.empty() ? "" : "\n  reproduce: ", row.reproduce));
  }
  return failures;
}

std::vector<std::string> summary_of(std::span<const Row> rows) {
  std::map<std::string_view, int> unchecked;
  for (const Row& row : rows) {
    if (row.verdict == Verdict::unchecked) ++unchecked[row.reason];
  }
  std::vector<std::string> lines{tally(rows)};
  for (const auto& [reason, count] : unchecked)
    lines.push_back(fmt::format("{} unchecked: {}.", count, reason));
  std::map<std::string_view, int> approximation_counts;
  for (const Row& row : rows) {
    if (row.time && !row.approximation.empty()) ++approximation_counts[row.approximation];
  }
  for (const auto& [approximation, count] : approximation_counts) {
    lines.push_back(fmt::format("{} approximate: {}.", count, approximation));
  }
  return lines;
}

}  // namespace

std::string study_text(const Results& results, bool explains) {
  const std::span<const Row> rows = results.rows;
  const Comparison comparison{rows};
  std::string text = results.name.empty() ? "" : printable(results.name) + '\n';
  if (results.shard.count > 1)
    text += fmt::format("Shard {}/{}\n", results.shard.number, results.shard.count);
  if (results.unfinished_points) {
    text += fmt::format("Unfinished study: {} of {} points have results.\n", rows.size(),
                        rows.size() + *results.unfinished_points);
  }
  if (!comparison.facets().constant.empty())
    text += printable(describe(comparison.facets().constant)) + '\n';
  if (!rows.empty()) text += '\n' + table_of(rows, comparison, explains);
  text += format_breakdowns(rows, comparison.facets(), explains);
  // A shard has only some of the rivals.
  if (results.shard.count == 1) {
    std::vector<std::string> winners;
    for (const auto& [sentence, row] : comparison.winners()) winners.push_back(sentence);
    text += paragraph(winners, "--html") + paragraph(comparison.variants(), "--html");
  }
  return text + paragraph(failures_in(rows), "--json") + paragraph(summary_of(rows), "--json");
}

}  // namespace collsim::reports
