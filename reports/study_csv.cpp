#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "collsim/reports/comparison.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/reports/study.hpp"

namespace collsim::reports {
namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

template <class Number>
std::string number(bool is_known, Number value) {
  return is_known ? fmt::to_string(value) : "";
}

std::string declines_of(const Row& row) {
  std::vector<std::string> texts;
  texts.reserve(row.dispatch_result.declined.size());
  for (const auto& [component, reason, nested_in] : row.dispatch_result.declined) {
    texts.push_back(
        fmt::format("{}{}{}: {}", component, nested_in.empty() ? "" : " for ", nested_in, reason));
  }
  return fmt::format("{}", fmt::join(texts, "; "));
}

/// Those that every file has.
Fields fixed_fields(const Row& row) {
  const auto bandwidths = bandwidths_of(row);
  const Bandwidths rates = bandwidths.value_or(Bandwidths{});
  return {{"variant", csv_text(row.variant)},
          {"collective", std::string{row.get_call_name()}},
          {"algorithm", csv_text(row.algorithm)},
          {"ranks", fmt::to_string(row.ranks)},
          {"size", number(row.workload.empty(), row.size.value)},
          {"time_s", number(row.time.has_value(), row.time.value_or(Seconds{}).value)},
          {"messages", fmt::to_string(row.messages)},
          {"algorithm_bandwidth", number(bandwidths.has_value(), rates.algorithm.value)},
          {"bus_bandwidth", number(bandwidths.has_value(), rates.bus.value)},
          {"served_by", csv_text(row.dispatch_result.served_by)},
          {"declined", csv_text(declines_of(row))},
          {"verdict", std::string{name_of(row.verdict)}},
          {"checks", csv_text(row.checks)},
          {"reason", csv_text(row.reason)}};
}

Fields fields_of(const Row& row) {
  Fields fields = fixed_fields(row);
  for (const Coordinate& coordinate : row.point)
    fields.emplace_back(coordinate.key, csv_text(coordinate.text));
  const auto add_time = [&](std::string_view name, Seconds time) {
    fields.emplace_back(fmt::format("{}_s", name), fmt::to_string(time.value));
  };
  if (row.spread) {
    add_time("min", row.spread->minimum);
    add_time("max", row.spread->maximum);
    add_time("mean", row.spread->mean);
    add_time("stddev", row.spread->deviation);
  }
  if (row.breakdown) {
    add_time("compute", row.breakdown->compute);
    add_time("exposed_communication", row.breakdown->exposed_communication);
    add_time("overlapped_communication", row.breakdown->overlapped_communication);
    add_time("ideal_network", row.breakdown->ideal_network_time);
  }
  if (!row.explanation) return fields;
  const auto& [split, links, bound, bound_resource] = *row.explanation;
  for (const auto& [name, part] : time_parts) add_time(name, split.*part);
  add_time("lower_bound", bound);
  if (!bound_resource.empty()) fields.emplace_back("bound_by", csv_text(bound_resource));
  if (!links.empty()) fields.emplace_back("busiest_link", csv_text(links.front().name));
  return fields;
}

/// They follow all other columns, whose positions scripts may rely on.
Fields get_trailing_fields(const Row& row, std::string_view backend, std::optional<double> ratio) {
  return {
      {"vs_first_variant", number(ratio && std::isfinite(*ratio), ratio.value_or(0))},
      {"parameters", csv_text(to_string(row.parameters))},
      {"ranks_per_node", number(row.ranks_per_node.has_value(), row.ranks_per_node.value_or(0))},
      {"conditions", csv_text(row.conditions)},
      {"backend", csv_text(backend)},
      {"approximation", csv_text(row.approximation)}};
}

}  // namespace

std::string study_csv(const Results& results) {
  const Comparison comparison{results.rows};
  std::vector<std::string> columns;
  const auto add_columns = [&](const Fields& fields) {
    for (const auto& [name, text] : fields) {
      if (!std::ranges::contains(columns, name)) columns.push_back(name);
    }
  };
  add_columns(fixed_fields({}));
  for (const Row& row : results.rows) add_columns(fields_of(row));
  add_columns(get_trailing_fields({}, {}, {}));

  std::string csv;
  const auto add_line = [&](auto cell_of) {
    for (const std::string& column : columns) csv += cell_of(column) + ',';
    csv.back() = '\n';
  };
  add_line(csv_text);
  for (std::size_t index = 0; index < results.rows.size(); ++index) {
    const Row& row = results.rows[index];
    const bool is_reference =
        row.time && !row.variant.empty() && row.variant == comparison.first_variant();
    // A shard may lack the rows of the first variant.
    std::optional<double> ratio;
    if (results.shard.count == 1) ratio = is_reference ? 1 : comparison.against_first(index);
    Fields fields = fields_of(row);
    fields.append_range(get_trailing_fields(row, results.backend, ratio));
    add_line([&](const std::string& column) {
      const auto field = std::ranges::find(fields, column, &Fields::value_type::first);
      return field == fields.end() ? std::string{} : field->second;
    });
  }
  return csv;
}

}  // namespace collsim::reports
