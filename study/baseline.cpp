#include "collsim/study/baseline.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include <fmt/core.h>

#include "collsim/reports/escape.hpp"
#include "collsim/reports/junit.hpp"
#include "collsim/reports/table.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::study {
namespace {

constexpr std::string_view failed_verdict = "failed";

std::string state_of(const Row& row) {
  return row.time ? format_time(*row.time) : std::string{name_of(row.verdict)};
}

std::optional<Change> change_between(const Row* old, const Row& row, double tolerance) {
  const auto change = [&](std::string_view what, bool is_regression) {
    return Change{reports::facets_of(row), old != nullptr ? state_of(*old) : "", state_of(row),
                  std::string{what}, is_regression};
  };
  if (row.verdict == Verdict::failed) return change(failed_verdict, true);
  if (old == nullptr) return change("new", false);
  if (old->time.has_value() != row.time.has_value()) {
    return change(row.time ? "runs now" : "no longer runs", !row.time);
  }
  if (old->verdict == Verdict::passed && row.verdict == Verdict::unchecked)
    return change("no longer checked", true);
  if (!row.time) return std::nullopt;
  const double growth = row.time->value - old->time->value;
  if (std::abs(growth) <= tolerance * old->time->value) return std::nullopt;
  if (*old->time == Seconds{}) return change("slower", true);
  return change(
      fmt::format("{:+.3g}% {}", 100 * growth / old->time->value, growth > 0 ? "slower" : "faster"),
      growth > 0);
}

reports::TestCase case_of(const Row& row) {
  using enum reports::TestCase::Status;
  const auto status = row.verdict == Verdict::passed   ? passed
                      : row.verdict == Verdict::failed ? failed
                                                       : skipped;
  return {fmt::format("{}.{}", row.get_call_name(), row.algorithm),
          describe(reports::facets_of(row)), status, row.reason, row.reproduce};
}

}  // namespace

reports::Facets identity_of(const Row& row) {
  reports::Facets facets = reports::facets_of(row);
  std::ranges::sort(facets);
  return facets;
}

std::vector<Change> compare_with_baseline(std::span<const Row> rows, std::span<const Row> baseline,
                                          double tolerance) {
  std::map<reports::Facets, const Row*> unmatched;
  for (const Row& old : baseline) unmatched.emplace(identity_of(old), &old);
  std::vector<Change> changes;
  for (const Row& row : rows) {
    const auto old = unmatched.extract(identity_of(row));
    if (auto change = change_between(old ? old.mapped() : nullptr, row, tolerance))
      changes.push_back(*std::move(change));
  }
  for (const Row& old : baseline) {
    if (unmatched.contains(identity_of(old)))
      changes.push_back({reports::facets_of(old), state_of(old), "", "missing", true});
  }
  std::ranges::stable_partition(changes, &Change::is_regression);
  return changes;
}

std::string changes_text(std::span<const Change> changes, const std::string& baseline_path) {
  constexpr std::size_t max_shown = 20;
  const auto regressions = std::ranges::count_if(changes, &Change::is_regression);
  std::string text = fmt::format(
      "\nAgainst {}: {} regression{}.\n", reports::printable(baseline_path),
      regressions == 0 ? "no" : std::to_string(regressions), regressions > 1 ? "s" : "");
  if (changes.empty()) return text;
  reports::Table table{{{"point"},
                        {"before", reports::Table::Align::right},
                        {"after", reports::Table::Align::right},
                        {"change"}}};
  for (const Change& change : changes.first(std::min(changes.size(), max_shown))) {
    table.add_row({describe(change.point), change.before, change.after, change.what});
  }
  text += '\n' + table.text();
  if (changes.size() > max_shown)
    text += fmt::format("... and {} more changes.\n", changes.size() - max_shown);
  return text;
}

std::string study_junit(const Results& results, std::span<const Change> changes) {
  std::vector<reports::TestCase> cases;
  std::ranges::transform(results.rows, std::back_inserter(cases), case_of);
  for (const Change& change : changes) {
    if (!change.is_regression || change.what == failed_verdict) continue;
    cases.push_back({"baseline", describe(change.point), reports::TestCase::Status::failed,
                     change.what,
                     fmt::format("before: {}\nafter: {}", change.before, change.after)});
  }
  return reports::junit_xml(results.name.empty() ? results.scenario_file : results.name, cases);
}

}  // namespace collsim::study
