#pragma once

#include <span>

#include "collsim/calibration/readers/source.hpp"

// What the readers of benchmark logs share.
namespace collsim::calibration {

using Words = std::vector<std::string_view>;

/// A comment, a heading, or a line that starts with a number.
struct LogLine {
  std::size_t number = 0;
  std::string text;  ///< In lower case, with single spaces and no launcher prefix.
  bool is_unterminated = false;

  Words split_words() const;
  /// IMB's headings count, even those that start with `Group`.
  bool is_comment() const { return text.starts_with('#') || text.starts_with("group #"); }
};

using LogLines = std::span<const LogLine>;

/// Cuts `lines` before each line for which `is_start` holds. No piece is empty.
std::vector<LogLines> split_lines_before(LogLines lines,
                                         const std::function<bool(const LogLine&)>& is_start);

/// Each takes the lines of one execution of a benchmark program.
void read_osu_run(Source& source, LogLines lines);
void read_imb_run(Source& source, LogLines lines);
void read_nccl_run(Source& source, LogLines lines);

using RowParser = std::function<Measurement(const Words&)>;

/// Adds all of a table's usable rows to the output. `make_parser` interprets the table's header.
/// An UnusableTiming from it leaves out the table, and one from the parser leaves out the row.
/// An InputError from either leaves out the table, and is reported with its line.
void read_table(Source& source, std::span<const LogLine* const> rows,
                const std::function<RowParser()>& make_parser);

/// The lines that are rows of numbers. Other lines start with a number too, such as "2 more
/// processes have sent help message".
std::vector<const LogLine*> find_numeric_rows(LogLines lines, bool starts_with_integer);

bool is_unsigned_integer(std::string_view word);
bool is_numeric_word(std::string_view word);
std::optional<std::size_t> find_word(const Words& words, std::string_view word);
/// Empty if there is none.
std::string_view get_word_after(const Words& words, std::string_view word);

/// Throws an InputError unless `words` has from `min_count` to `max_count` cells.
void check_cell_count(const Words& words, std::size_t min_count, std::size_t max_count);
/// Throws UnusableTiming unless the average lies between the minimum and the maximum.
void check_time_order(double minimum, double average, double maximum);
/// Whether `printed`, which has two decimals, is within the fraction `tolerance` of `expected`.
bool matches_printed(double printed, double expected, double tolerance);

[[noreturn]] void throw_unknown_column(std::string_view title, std::string_view column);
[[noreturn]] void throw_unmodelled(std::string_view title);
[[noreturn]] void throw_validation_failure(std::string_view title, std::string_view size);
[[noreturn]] void throw_unknown_ranks(std::string_view title);

}  // namespace collsim::calibration
