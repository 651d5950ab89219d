#include "collsim/support/range.hpp"

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim {

std::vector<Count> expand_range(std::string_view text, NumberKind kind, std::size_t max_values) {
  const auto number = [kind](std::string_view piece) {
    return kind == NumberKind::size ? parse_size(piece).value : parse_count(trim(piece));
  };
  const auto require = [text](bool holds, std::string_view problem) {
    if (!holds) throw InputError{fmt::format("the range \"{}\" {}", text, problem)};
  };
  const std::size_t dots = text.find("..");
  const std::string_view rest = text.substr(dots + 2);
  require(!rest.starts_with('.'), "has more than two dots; write a range as in \"8B..64MiB\"");
  const std::size_t sign = rest.find_first_of("xX*+");
  const bool has_step = sign != std::string_view::npos;
  const bool multiplies = has_step ? rest[sign] != '+' : kind == NumberKind::size;

  const Count first = number(text.substr(0, dots));
  const Count last = number(rest.substr(0, sign));
  Count step = multiplies ? 2 : 1;
  if (has_step) {
    step = multiplies ? parse_count(trim(rest.substr(sign + 1))) : number(rest.substr(sign + 1));
  }
  require(first >= 0, "starts below zero");
  require(first <= last, "runs backwards; put the smaller end first");
  require(step >= (multiplies ? 2 : 1), "needs a step of at least x2 or +1");
  require(first > 0 || !multiplies, "cannot grow from zero; list 0 beside it");

  std::vector<Count> numbers{first};
  while (multiplies ? numbers.back() <= last / step : numbers.back() <= last - step) {
    if (numbers.size() == max_values) {
      require(false, fmt::format("has more values than the limit of {}", max_values));
    }
    numbers.push_back(multiplies ? numbers.back() * step : numbers.back() + step);
  }
  return numbers;
}

}  // namespace collsim
