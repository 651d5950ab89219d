#include <algorithm>
#include <iterator>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include "collsim/core/chain/chain.hpp"
#include "collsim/core/chain/component.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim {
namespace {

constexpr std::string_view shmem_prefix = "shmem:";

std::string without_spaces(std::string_view text) {
  std::string kept;
  std::ranges::remove_copy(text, std::back_inserter(kept), ' ');
  return kept;
}

/// In the letter case in which it was registered. Algorithms are all in lower case.
std::string registered_name(std::string_view name) {
  for (const std::string_view component : component_names()) {
    if (equal_ignoring_case(name, component)) return std::string{component};
  }
  return boost::to_lower_copy(std::string{name});
}

LinkText parse_link(std::string_view text) {
  const auto [name, bracketed] = cut(text, '(');
  LinkText link{registered_name(name)};
  if (name.size() == text.size()) return link;
  if (!bracketed.ends_with(')')) {
    throw InputError{fmt::format("the settings of {} lack their closing bracket", name)};
  }
  for (const std::string_view setting :
       split_at_outer_commas(bracketed.substr(0, bracketed.size() - 1))) {
    const auto [key, value] = cut(setting, '=');
    link.settings.push_back({boost::to_lower_copy(std::string{key}), std::string{value}});
  }
  return link;
}

}  // namespace

std::string to_string(const ChainText& chain) {
  std::string text{chain.is_shmem ? shmem_prefix : ""};
  for (const LinkText& link : chain.links) {
    text += (&link == chain.links.data() ? "" : ",") + link.name;
    for (const LinkText::Setting& setting : link.settings) {
      text += fmt::format("{}{}={}", &setting == link.settings.data() ? '(' : ',', setting.name,
                          without_spaces(setting.value));
    }
    if (!link.settings.empty()) text += ')';
  }
  for (const Injection& fault : chain.faults) text += '!' + to_string(fault);
  return text;
}

ChainText parse_chain(std::string_view text) {
  const std::string compact = without_spaces(text);
  auto [links, faults] = cut(compact, '!');
  ChainText chain{.is_shmem = links.starts_with(shmem_prefix)};
  if (chain.is_shmem) links.remove_prefix(shmem_prefix.size());
  for (const std::string_view link : split_at_outer_commas(links))
    chain.links.push_back(parse_link(link));
  for (const std::string_view fault : split(faults, '!')) {
    Injection& injection = chain.faults.emplace_back(parse_injection(fault));
    injection.component = registered_name(injection.component);
  }
  return chain;
}

}  // namespace collsim
