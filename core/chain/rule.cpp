#include "collsim/core/chain/rule.hpp"

#include <limits>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim {
namespace {

template <class Enum>
std::uint32_t bit_of(Enum value) {
  return 1U << static_cast<unsigned>(value);
}

template <class Enum>
std::uint32_t set_of(std::string_view names, Enum (*parse)(std::string_view)) {
  std::uint32_t set = names.empty() ? ~0U : 0;
  for (const std::string_view name : split(names, '+')) set |= bit_of(parse(name));
  return set;
}

}  // namespace

LinkRule::LinkRule(Settings& settings)
    : collectives_{set_of(settings.text("collectives"), parse_collective)},
      modes_{set_of(settings.text("modes"), parse_mode)},
      min_size_{settings.size("min_size", Bytes{0})},
      max_size_{settings.size("max_size", Bytes{std::numeric_limits<Count>::max()})},
      min_ranks_{settings.number("min_ranks", 0)},
      max_ranks_{settings.number("max_ranks", std::numeric_limits<int>::max())} {
  if (min_size_ > max_size_ || min_ranks_ > max_ranks_) {
    throw InputError{"a rule's minimum is above its maximum, so it would cover no call"};
  }
}

std::string_view LinkRule::refusal(const Facts& facts, Mode mode) const {
  if ((collectives_ & bit_of(facts.collective)) == 0) return "its rule is for other collectives";
  if ((modes_ & bit_of(mode)) == 0) return "its rule is for other modes";
  if (facts.size < min_size_) return "the size is below its min_size";
  if (facts.size > max_size_) return "the size is above its max_size";
  if (facts.ranks < min_ranks_) return "there are fewer ranks than its min_ranks";
  if (facts.ranks > max_ranks_) return "there are more ranks than its max_ranks";
  return {};
}

}  // namespace collsim
