#include "collsim/calibration/readers/csv_heading.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <boost/algorithm/string/replace.hpp>
#include <boost/tokenizer.hpp>
#include <fmt/format.h>

#include "collsim/calibration/measurement.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"

namespace collsim::calibration {
namespace {

constexpr auto time_columns = std::to_array<std::string_view>(
    {"median_us", "time_us", "max_rank_us", "avg_us", "median_ns", "time_ns", "max_rank_ns",
     "avg_ns", "median_ms", "time_ms", "max_rank_ms", "avg_ms", "median_s", "time_s", "max_rank_s",
     "avg_s"});

/// A fact that a row may state.
struct CsvField {
  std::vector<std::string_view> names;
  /// Other words for it, which are refused and not guessed at.
  std::vector<std::string_view> synonyms;

  bool resembles(std::string_view column) const {
    const auto is_near = [column](std::string_view name) {
      if (column.size() >= 3 && name.starts_with(column)) return true;
      if (column.starts_with(name) && column.substr(name.size()) == "_name") return true;
      return column.size() <= name.size() + 2 &&
             edit_distance(column, name) <= (name.size() < 7 ? 1U : 2U);
    };
    return std::ranges::any_of(names, is_near) || std::ranges::contains(synonyms, column);
  }
};

const std::vector<CsvField>& get_csv_fields() {
  static const std::vector<CsvField> fields{
      {{"collective", "benchmark"}, {}},
      {{"algorithm"}, {"algo_name", "alg_name", "algs", "algos"}},
      {{"ompi_alg_id"}, {"alg_id", "algo_id", "algorithm_id"}},
      {{"library"}, {"mpi", "mpi_library", "mpi_lib"}},
      {{"nodes"}, {"num_nodes", "n_nodes", "node_count", "hosts"}},
      {{"ranks"},
       {"np", "procs", "nprocs", "processes", "tasks", "ntasks", "num_ranks", "n_ranks",
        "comm_size"}},
      {{"ppn", "ranks_per_node"},
       {"rpn", "procs_per_node", "processes_per_node", "tasks_per_node", "ntasks_per_node",
        "gpus_per_node"}},
      {{"bytes", "size"}, {"msg_size", "message_size", "size_b", "size_bytes"}},
      {{time_columns.begin(), time_columns.end()}, {}},
      {{"mb_per_s"}, {"mb_s"}},
      {{"system"}, {}},
      {{"impl"}, {}},
      {{"mode"}, {}},
      {{"validation"}, {}}};
  return fields;
}

std::string normalise_column(std::string_view heading) {
  std::string name = lower_case(heading);
  for (const std::string_view micro : {"\u00b5", "\u03bc", "\xb5"})
    boost::replace_all(name, micro, "u");
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  return fmt::format("{}", fmt::join(split(name, ' '), "_"));
}

}  // namespace

std::vector<std::string> split_csv_fields(const std::string& line, char separator) {
  const boost::escaped_list_separator<char> syntax{"", std::string{separator}, "\""};
  std::vector<std::string> fields;
  for (const std::string& field : boost::tokenizer{line, syntax}) fields.emplace_back(trim(field));
  return fields;
}

std::span<const std::string_view> get_time_columns() { return time_columns; }

double get_time_unit(std::string_view column) {
  return column.ends_with("_us")   ? 1e-6
         : column.ends_with("_ns") ? 1e-9
         : column.ends_with("_ms") ? 1e-3
                                   : 1;
}

std::optional<CsvHeading> CsvHeading::parse(const std::string& line) {
  const std::string lower = lower_case(line);
  if (!lower.contains("collective") && !lower.contains("benchmark")) return std::nullopt;
  for (const char separator : {',', ';', '\t'}) {
    CsvHeading heading{separator, split_csv_fields(line, separator)};
    std::ranges::transform(heading.columns, heading.columns.begin(), normalise_column);
    // One such word alone may be a title, or a value.
    if ((heading.has_column("collective") || heading.has_column("benchmark")) &&
        (heading.has_column("nodes") || heading.has_column("ranks") ||
         heading.has_column("bytes"))) {
      return heading;
    }
  }
  return std::nullopt;
}

bool CsvHeading::has_column(std::string_view name) const {
  return std::ranges::contains(columns, name);
}

bool CsvHeading::is_own_format() const {
  return has_column("time_s") && has_column("served_by") && has_column("verdict");
}

std::vector<std::string> CsvHeading::list_ignored_columns() const {
  if (is_own_format()) return {};
  std::vector<const CsvField*> missing;
  for (const CsvField& field : get_csv_fields()) {
    if (std::ranges::find_first_of(columns, field.names) == columns.end())
      missing.push_back(&field);
  }
  std::vector<std::string> ignored;
  for (const std::string& column : columns) {
    const auto has_name = [&](const CsvField& field) {
      return std::ranges::contains(field.names, column);
    };
    if (column.empty() || std::ranges::any_of(get_csv_fields(), has_name)) continue;
    ignored.push_back(column);
    // These are one edit from "nodes" or "mode", and common in spreadsheets.
    if (column == "notes" || column == "model" || column == "code") continue;
    const auto near = std::ranges::find_if(
        missing, [&](const CsvField* field) { return field->resembles(column); });
    if (near == missing.end()) continue;
    throw InputError{fmt::format(
        R"(unknown column "{}"; did you mean "{}"? Rename it to that, or to anything else to have it ignored)",
        column, (*near)->names.front())};
  }
  return ignored;
}

}  // namespace collsim::calibration
