#include "collsim/core/chain/injection.hpp"

#include <array>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"

namespace collsim {
namespace {

constexpr auto stage_names = std::to_array<std::string_view>(
    {"context", "creation", "init", "post", "mid_flight", "use_mpi", "error"});

constexpr std::string_view all_ranks_name = "all";
constexpr std::string_view switch_name = "switch";

}  // namespace

std::string_view name_of(Stage stage) { return stage_names[static_cast<std::size_t>(stage)]; }

std::string to_string(const Injection& injection) {
  using enum Injection::Place;
  const std::string place =
      injection.place == one_rank
          ? fmt::to_string(injection.rank)
          : std::string{injection.place == all_ranks ? all_ranks_name : switch_name};
  std::string text = injection.component;
  if (!injection.transport.empty()) text += '/' + injection.transport;
  text += fmt::format(":{}@{}", name_of(injection.stage), place);
  if (injection.call_number != 0) text += fmt::format("#{}", injection.call_number);
  return text;
}

Injection parse_injection(std::string_view text) {
  const auto [fault, call_number] = cut(text, '#');
  const auto [what, place] = cut(fault, '@');
  const auto [target, stage] = cut(what, ':');
  const auto [component, transport] = cut(target, '/');
  Injection injection{std::string{component},
                      static_cast<Stage>(index_of_name("stage", stage, stage_names))};
  injection.transport = boost::to_lower_copy(std::string{transport});
  if (text.contains('#')) {
    injection.call_number = parse_int(call_number);
    if (injection.call_number < 1) {
      throw InputError{
          fmt::format("a fault's call is counted from 1, so it cannot be {}", call_number)};
    }
  }
  if (place == switch_name) {
    injection.place = Injection::Place::a_switch;
  } else if (!place.empty() && place != all_ranks_name) {
    if (place.find_first_not_of("0123456789") != std::string_view::npos) {
      throw InputError{fmt::format(R"(a fault is on a rank, "all" or "switch", not "{}")", place)};
    }
    injection.place = Injection::Place::one_rank;
    injection.rank = parse_int(place);
  }
  return injection;
}

}  // namespace collsim
