#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace collsim::calibration {

std::vector<std::string> split_csv_fields(const std::string& line, char separator);

/// The names of the columns of times, in order of preference: `median_us`, `median_ms` and so on.
std::span<const std::string_view> get_time_columns();
/// The unit of one of those, in seconds.
double get_time_unit(std::string_view column);

struct CsvHeading {
  char separator = ',';
  std::vector<std::string> columns;  ///< Normalised: `Median (µs)` is `median_us`.

  /// Nothing unless `line` is the heading of a table of timings.
  static std::optional<CsvHeading> parse(const std::string& line);

  bool has_column(std::string_view name) const;
  /// Whether `collsim run --csv` wrote it.
  bool is_own_format() const;
  /// The columns that the reader does not use. Throws an InputError if one looks like a misspelling
  /// of a column that is missing, since ignoring it would change the meaning of the rows.
  std::vector<std::string> list_ignored_columns() const;
};

}  // namespace collsim::calibration
