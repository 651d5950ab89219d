#include "collsim/calibration/readers/csv_cell.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::calibration {
namespace {

constexpr std::string_view group_marks = ",. '";

/// Without its separators if they all stand between thousands, and otherwise as it is.
std::string ungrouped(std::string_view digits) {
  std::string plain{digits};
  const std::size_t first = digits.find_first_of(group_marks);
  if (first < 1 || first > 3 || digits[0] == '0' || (digits.size() - first) % 4 != 0) return plain;
  for (std::size_t at = first; at < digits.size(); ++at) {
    if ((digits[at] == digits[first]) != ((at - first) % 4 == 0)) return plain;
  }
  std::erase(plain, digits[first]);
  return plain;
}

[[noreturn]] void refuse_as_ambiguous(std::string_view cell, char mark) {
  throw InputError{fmt::format(
      R"(the "{}" in "{}" could mark decimals or thousands; save numbers in a plain format)", mark,
      cell)};
}

}  // namespace

std::string plain_whole_number(std::string_view cell) {
  const std::size_t mark = cell.find_last_of(",.");
  if (mark == std::string_view::npos) return ungrouped(cell);
  const std::string_view whole = cell.substr(0, mark);
  const std::string_view tail = cell.substr(mark + 1);
  if (tail.find_first_not_of('0') != std::string_view::npos) return ungrouped(cell);
  if (tail.size() != 3 || whole.size() > 3 || whole == "0") {
    return ungrouped(whole.contains(cell[mark]) ? cell : whole);
  }
  refuse_as_ambiguous(cell, cell[mark]);
}

double DecimalReader::read(std::string_view cell, char separator) {
  const std::size_t at = cell.find_last_of(",.");
  if (at == std::string_view::npos || cell.find(cell[at]) != at) return parse_real(ungrouped(cell));

  const char mark = cell[at];
  const bool may_group = ungrouped(cell) != cell;
  // Spreadsheets that separate with semicolons write a decimal comma.
  if (may_group && mark == ',' && separator != ';' && mark_ != ',') refuse_as_ambiguous(cell, mark);
  if (mark_ == 0) {
    mark_ = mark;
    example_ = cell;
  } else if (mark != mark_) {
    throw InputError{fmt::format(
        R"("{}" and the earlier "{}" mark decimals differently; save numbers in a plain format)",
        cell, example_)};
  }
  return parse_real(fmt::format("{}.{}", ungrouped(cell.substr(0, at)), cell.substr(at + 1)));
}

}  // namespace collsim::calibration
