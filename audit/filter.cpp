#include "collsim/audit/filter.hpp"

#include <array>
#include <bit>
#include <utility>

#include <fmt/core.h>

#include "collsim/audit/traits.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"

namespace collsim::audit {

enum class CaseFilter::Flag : std::uint8_t {
  commutative_op,
  power_of_two_ranks,
  even_ranks,
  root_zero,
  count_at_least_ranks,
  count_multiple_of_ranks,
  contiguous_types,
  equal_types,
  not_in_place,
  intra_communicator,
  min_ranks,
  max_ranks,
  min_count,
};

void CaseFilter::add_precondition(std::string_view text) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"commutative_op", "power_of_two_ranks", "even_ranks", "root_zero", "count_at_least_ranks",
       "count_multiple_of_ranks", "contiguous_types", "equal_types", "not_in_place",
       "intra_communicator", "min_ranks", "max_ranks", "min_count"});
  auto [name, value] = cut(trim(text), '=');
  // The macros of collsim/register.h have the same names with this prefix.
  constexpr std::string_view prefix = "collsim_";
  if (equal_ignoring_case(name.substr(0, prefix.size()), prefix)) name.remove_prefix(prefix.size());
  const std::size_t index = index_of_name("precondition", name, names);
  const auto flag = static_cast<Flag>(index);
  if (value.empty() == (flag >= Flag::min_ranks)) {
    throw InputError{value.empty() ? fmt::format("{0} needs a number, as in {0}=4", name)
                                   : fmt::format("{} takes no value", name)};
  }
  flags_.set(index);
  if (flag == Flag::min_ranks) min_ranks_ = parse_int(value);
  if (flag == Flag::max_ranks) max_ranks_ = parse_int(value);
  if (flag == Flag::min_count) min_count_ = parse_int(value);
}

bool CaseFilter::admits(const verify::Case& test) const {
  const CollectiveSpec& spec = test.spec;
  const int ranks = spec.ranks();
  if (functions_ && !functions_->contains(get_called_function(test))) return false;
  if (ranks < min_ranks_ || ranks > max_ranks_) return false;
  if (has_flag(Flag::power_of_two_ranks) && !std::has_single_bit(static_cast<unsigned>(ranks)))
    return false;
  if (has_flag(Flag::even_ranks) && ranks % 2 != 0) return false;
  if (has_flag(Flag::intra_communicator) && spec.second_group > 0) return false;
  return spec.collective == Collective::barrier || admits_data(test);
}

bool CaseFilter::admits_data(const verify::Case& test) const {
  const CollectiveSpec& spec = test.spec;
  // Unequal blocks may be empty, whatever the count.
  const Count count = has_unequal_blocks(spec) ? 0 : spec.count;
  const auto is_contiguous = [](const Datatype& type) {
    return type.is_null() || (type.extent() == type.size() && type.true_extent() == type.size() &&
                              type.true_lower_bound() == Bytes{0});
  };
  for (const auto& [flag, holds] :
       {std::pair{Flag::commutative_op, !is_reduction(spec.collective) || spec.op.is_commutative()},
        {Flag::root_zero, spec.root == 0},
        {Flag::count_at_least_ranks, count >= spec.ranks()},
        {Flag::count_multiple_of_ranks, !has_unequal_blocks(spec) && count % spec.ranks() == 0},
        {Flag::contiguous_types, is_contiguous(spec.type) && is_contiguous(spec.other_type)},
        {Flag::equal_types, spec.other_type.is_null()},
        {Flag::not_in_place, !spec.in_place},
        {Flag::min_count, count >= min_count_}}) {
    if (has_flag(flag) && !holds) return false;
  }
  return true;
}

void CaseFilter::adapt(verify::Case& test) const {
  CollectiveSpec& spec = test.spec;
  if (spec.collective == Collective::barrier) return;
  if (has_flag(Flag::root_zero)) spec.root = 0;
  if (has_flag(Flag::not_in_place)) spec.in_place = false;
  if (has_flag(Flag::equal_types)) spec.other_type = {};
  if (has_flag(Flag::count_multiple_of_ranks))
    spec.count = (spec.count + spec.ranks() - 1) / spec.ranks() * spec.ranks();
}

}  // namespace collsim::audit
