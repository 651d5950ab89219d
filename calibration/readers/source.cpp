#include "collsim/calibration/readers/source.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "collsim/reports/escape.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::calibration {
namespace {

std::string strip_invisible(std::string_view line) {
  constexpr std::string_view escape = "\x1b[";
  std::string text;
  for (std::size_t start = 0; (start = line.find(escape)) != std::string_view::npos;) {
    text += line.substr(0, start);
    const std::size_t letter = line.find_first_not_of("0123456789;?", start + escape.size());
    line = letter == std::string_view::npos ? "" : line.substr(letter + 1);
  }
  text += line;
  std::erase(text, '\0');
  // A byte-order mark is left in the middle when files are concatenated.
  if (text.contains('\xef')) boost::replace_all(text, "\ufeff", "");
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    if (text.contains(space)) boost::replace_all(text, space, " ");
  }
  return text;
}

}  // namespace

void Source::for_each_line(
    const std::function<void(const std::string&, std::size_t)>& visit) const {
  std::string_view rest = text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const auto [line, after] = cut(rest, '\n');
    rest = after;
    try {
      visit(strip_invisible(line), number);
    } catch (const InputError& error) {
      throw InputError{locate(number, error.what())};
    }
  }
}

void Source::require_first_platform(const std::string& platform) {
  if (!first_platform) first_platform = platform;
  if (platform != *first_platform)
    throw UnusableTiming{"the point's platform or variant differs from the file's first"};
}

std::string Source::locate(std::size_t line, std::string_view message) const {
  return fmt::format("{}: line {}: {:.400}", path, line, reports::printable(message));
}

std::optional<Collective> find_collective(std::string_view name) {
  for (const Collective collective : all_collectives()) {
    if (equal_ignoring_case(name, name_of(collective))) return collective;
  }
  return std::nullopt;
}

Selection select_automatic(Collective collective) {
  return Selection{find_algorithm(collective, CommunicatorKind::intra, automatic_name)};
}

void require_no_conditions(std::string_view conditions) {
  if (conditions.empty()) return;
  throw UnusableTiming{fmt::format(
      "the scenario sets {:.200}, so the time is not that of one benchmark call", conditions)};
}

}  // namespace collsim::calibration
