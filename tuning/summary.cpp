#include "collsim/tuning/summary.hpp"

#include <cmath>

#include <fmt/core.h>

#include "collsim/reports/table.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::tuning {
namespace {

using reports::Table;

/// Nothing if the default is not known.
std::optional<double> gain_of(const Outcome& outcome) {
  if (!outcome.by_default) return std::nullopt;
  return outcome.chosen ? outcome.by_default->time.value / outcome.chosen->time.value : 1;
}

std::string name_or(const std::optional<Timing>& timing, std::string_view otherwise) {
  return timing ? to_string(timing->selection) : std::string{otherwise};
}

std::string time_of(const std::optional<Timing>& timing) {
  return timing ? format_time(timing->time) : "";
}

std::string withheld_text(const Outcome& outcome) {
  if (!outcome.withheld) return "";
  std::string names;
  for (const Assumption each : outcome.missing)
    names += fmt::format("{}{}", names.empty() ? "" : ",", name_of(each));
  return fmt::format("{}, {}, needs {}", to_string(outcome.withheld->selection),
                     time_of(outcome.withheld), names);
}

std::string table_of(std::span<const Outcome> outcomes) {
  constexpr auto right = Table::Align::right;
  Table table{{{"collective"},
               {"ranks", right},
               {"size", right},
               {"default"},
               {"time", right},
               {"rule"},
               {"time", right},
               {"gain", right},
               {"left out"}}};
  for (const Outcome& outcome : outcomes) {
    const auto gain = gain_of(outcome);
    table.add_row(
        {std::string{name_of(outcome.collective)}, std::to_string(outcome.ranks),
         format_size(outcome.size), name_or(outcome.by_default, "unknown"),
         time_of(outcome.by_default), name_or(outcome.chosen, "none"), time_of(outcome.chosen),
         gain && outcome.chosen ? fmt::format("{:.2f}x", *gain) : "", withheld_text(outcome)});
  }
  return table.text();
}

std::string gain_text(std::span<const Outcome> outcomes) {
  double logarithms = 0;
  std::size_t known = 0;
  for (const Outcome& outcome : outcomes) {
    if (const auto gain = gain_of(outcome)) {
      logarithms += std::log(*gain);
      ++known;
    }
  }
  std::string text;
  if (known > 0) {
    text = fmt::format("Predicted gain over the default: {:.2f}x, the geometric mean of {} rows.\n",
                       std::exp(logarithms / static_cast<double>(known)), known);
  }
  if (known < outcomes.size()) {
    text +=
        fmt::format("The default is not known in {} of {} rows, so no gain is predicted there.\n",
                    outcomes.size() - known, outcomes.size());
  }
  return text;
}

}  // namespace

std::string summary(const Target& target, std::span<const Outcome> outcomes,
                    std::span<const Row> rows) {
  std::string text = outcomes.empty() ? "" : table_of(outcomes) + '\n' + gain_text(outcomes);
  Assumptions missing;
  for (const Outcome& outcome : outcomes) missing.insert_range(outcome.missing);
  if (!missing.empty())
    text +=
        "Faster rules are left out, because this format cannot guard them. To include them, add:\n";
  for (const Assumption each : missing)
    text += fmt::format("  --assume {}, if {}\n", name_of(each), meaning_of(each));

  std::set<Collective> mentioned;
  for (const Row& row : rows) {
    const std::string_view obstacle = target.obstacle(row.collective);
    if (!obstacle.empty() && mentioned.insert(row.collective).second)
      text += fmt::format("{} is left out: {}.\n", name_of(row.collective), obstacle);
  }
  return text + failures(rows);
}

std::string failures(std::span<const Row> rows) {
  std::string text;
  for (const Row& row : rows) {
    if (row.verdict == Verdict::failed)
      text += fmt::format("Failed, and not chosen: {}: {}\n", to_string(row.point), row.reason);
  }
  return text;
}

}  // namespace collsim::tuning
