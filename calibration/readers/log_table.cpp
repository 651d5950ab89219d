#include "collsim/calibration/readers/log_table.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::calibration {
namespace {

constexpr std::string_view cut_short_message = "the row is cut short; complete or remove it";

std::size_t count_final_decimals(const LogLine& line) {
  return cut(line.split_words().back(), '.').second.size();
}

}  // namespace

Words LogLine::split_words() const { return split(text, ' '); }

std::vector<LogLines> split_lines_before(LogLines lines,
                                         const std::function<bool(const LogLine&)>& is_start) {
  std::vector<LogLines> pieces;
  std::size_t start = 0;
  for (std::size_t index = 0; index <= lines.size(); ++index) {
    if (index < lines.size() && !is_start(lines[index])) continue;
    if (index > start) pieces.push_back(lines.subspan(start, index - start));
    start = index;
  }
  return pieces;
}

void read_table(Source& source, std::span<const LogLine* const> rows,
                const std::function<RowParser()>& make_parser) {
  if (rows.empty()) return;
  const auto row_count = static_cast<int>(rows.size());
  const LogLine* current = rows.front();
  try {
    const RowParser parse_row = make_parser();
    Measurements table;
    for (const LogLine* row : rows) {
      const LogLine* previous = std::exchange(current, row);
      // A job that is killed can leave a shorter number that still parses.
      if (row->is_unterminated && count_final_decimals(*row) < count_final_decimals(*previous))
        throw InputError{std::string{cut_short_message}};
      try {
        Measurement measurement = parse_row(row->split_words());
        measurement.file = source.path;
        measurement.line = row->number;
        table.add(std::move(measurement));
      } catch (const UnusableTiming& reason) {
        ++table.left_out[source.locate(row->number, reason.what())];
      }
    }
    source.output.rows.append_range(std::move(table.rows));
    for (const auto& [reason, count] : table.left_out) source.output.left_out[reason] += count;
  } catch (const UnusableTiming& reason) {
    source.output.left_out[fmt::format("{:.400}", reason.what())] += row_count;
  } catch (const InputError& error) {
    const std::string message = source.locate(current->number, error.what());
    if (source.first_error.empty()) source.first_error = message;
    source.output.left_out[message] += row_count;
  }
}

std::vector<const LogLine*> find_numeric_rows(LogLines lines, bool starts_with_integer) {
  const auto is_row = [starts_with_integer](const Words& words) {
    if (!starts_with_integer)
      return std::ranges::all_of(words, is_numeric_word) && words[0].contains('.');
    if (!is_unsigned_integer(words[0])) return false;
    // A lone number of ten digits is a script's `date +%s`.
    if (words.size() == 1) return words[0].size() < 10;
    return is_numeric_word(words[1].substr(0, 1)) || words[1] == "nan" || words[1] == "inf" ||
           words[1].ends_with(".;");  // IMB's "time-out.;" and the like.
  };
  std::vector<const LogLine*> rows;
  for (const LogLine& line : lines) {
    if (!line.is_comment() && is_row(line.split_words())) rows.push_back(&line);
  }
  return rows;
}

bool is_unsigned_integer(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_numeric_word(std::string_view word) {
  return word.find_first_not_of("0123456789.,-") == std::string_view::npos;
}

std::optional<std::size_t> find_word(const Words& words, std::string_view word) {
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) return std::nullopt;
  return found - words.begin();
}

std::string_view get_word_after(const Words& words, std::string_view word) {
  const auto index = find_word(words, word);
  return index && *index + 1 < words.size() ? words[*index + 1] : "";
}

void check_cell_count(const Words& words, std::size_t min_count, std::size_t max_count) {
  if (words.size() < min_count) throw InputError{std::string{cut_short_message}};
  if (words.size() <= max_count) return;
  throw InputError{fmt::format("the row has {} cells and its heading has {}; repair or remove it",
                               words.size(), max_count)};
}

void check_time_order(double minimum, double average, double maximum) {
  constexpr double rounding = 0.011;
  if (minimum <= average + rounding && average <= maximum + rounding) return;
  throw UnusableTiming{
      fmt::format("the average {} is not between the minimum {} and the maximum {}", average,
                  minimum, maximum)};
}

bool matches_printed(double printed, double expected, double tolerance) {
  return std::abs(printed - expected) <= 0.011 + tolerance * expected;
}

void throw_unknown_column(std::string_view title, std::string_view column) {
  throw UnusableTiming{fmt::format(R"({} has the unknown column "{}")", title, column)};
}

void throw_unmodelled(std::string_view title) {
  throw UnusableTiming{fmt::format("{} is not a benchmark that collsim models", title)};
}

void throw_validation_failure(std::string_view title, std::string_view size) {
  throw UnusableTiming{fmt::format(
      "{} failed validation at {} bytes; collsim audit searches an MPI library for wrong results",
      title, size)};
}

void throw_unknown_ranks(std::string_view title) {
  throw InputError{fmt::format(
      "{} does not say how many ranks ran; give calibrate --ranks and --ranks-per-node, or "
      "run a scenario with one number of ranks",
      title)};
}

}  // namespace collsim::calibration
