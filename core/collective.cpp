#include "collsim/core/collective.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"

namespace collsim {
namespace {

constexpr auto collective_names = [] {
  std::array<std::string_view, collective_traits.size()> names;
  std::ranges::transform(collective_traits, names.begin(), &CollectiveTraits::name);
  return names;
}();

constexpr auto mode_names =
    std::to_array<std::string_view>({"blocking", "nonblocking", "persistent"});

constexpr auto collectives = [] {
  std::array<Collective, collective_names.size()> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Collective>(i);
  return all;
}();
static_assert(std::ranges::equal(collectives, collective_traits, {}, {},
                                 &CollectiveTraits::collective));

}  // namespace

std::span<const Collective> all_collectives() { return collectives; }

std::span<const Collective> list_dense_collectives() {
  static_assert(std::ranges::is_sorted(collectives, {}, is_neighborhood));
  return {collectives.begin(), std::ranges::find_if(collectives, is_neighborhood)};
}

std::string_view name_of(Collective collective) {
  return collective_names[static_cast<std::size_t>(collective)];
}

std::string_view name_of(CommunicatorKind kind) {
  return kind == CommunicatorKind::intra ? "intra" : "inter";
}

std::string_view name_of(Mode mode) { return mode_names[static_cast<std::size_t>(mode)]; }

Collective parse_collective(std::string_view name) {
  constexpr std::string_view prefix = "MPI_";
  const bool has_prefix = equal_ignoring_case(name.substr(0, prefix.size()), prefix);
  const std::string_view bare_name = name.substr(has_prefix ? prefix.size() : 0);
  if (const auto* exact = std::ranges::find(collective_names, bare_name);
      exact != collective_names.end())
    return collectives[exact - collective_names.begin()];
  for (const std::string_view known : collective_names) {
    const bool is_nonblocking = equal_ignoring_case(bare_name, fmt::format("i{}", known));
    if (!is_nonblocking && !equal_ignoring_case(bare_name, fmt::format("{}_init", known))) continue;
    throw InputError{fmt::format(R"(for {}, give the collective "{}" and the mode "{}")", name,
                                 known,
                                 name_of(is_nonblocking ? Mode::nonblocking : Mode::persistent))};
  }
  return collectives[index_of_name("collective", bare_name, collective_names)];
}

Mode parse_mode(std::string_view name) {
  return static_cast<Mode>(index_of_name("mode", name, mode_names));
}

}  // namespace collsim
