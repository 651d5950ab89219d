#include "collsim/reports/facets.hpp"

#include <algorithm>
#include <array>

#include "collsim/support/unit_text.hpp"

namespace collsim::reports {
namespace {

constexpr auto named_keys =
    std::to_array<std::string_view>({"variant", "collective", "ranks", "size", "algorithm"});
constexpr std::string_view parameter_prefix = "algorithm.";

bool is_named(std::string_view key) { return std::ranges::contains(named_keys, key); }

/// Other swept keys come between the collective and the ranks.
double place_of(std::string_view key) {
  return is_named(key)
             ? static_cast<double>(std::ranges::find(named_keys, key) - named_keys.begin())
             : 1.5;
}

}  // namespace

Facets facets_of(const Row& row) {
  Facets facets;
  if (!row.variant.empty()) facets.push_back({"variant", row.variant});
  facets.push_back({"collective", std::string{row.get_call_name()}});
  std::string parameters;
  for (const auto& [key, text, is_json] : row.point) {
    if (key.starts_with(parameter_prefix)) {
      parameters += parameters.empty() ? '(' : ',';
      parameters += key.substr(parameter_prefix.size()) + '=' + text;
    } else if (!is_named(key)) {
      facets.push_back({key, is_json && text == "null" ? "none" : text});
    }
  }
  facets.push_back({"ranks", std::to_string(row.ranks)});
  if (row.workload.empty()) facets.push_back({"size", format_size(row.size)});
  facets.push_back({"algorithm", row.algorithm + parameters + (parameters.empty() ? "" : ")")});
  return facets;
}

std::string_view text_at(const Facets& facets, std::string_view key) {
  const auto found = std::ranges::find(facets, key, &Facet::key);
  return found == facets.end() ? std::string_view{} : found->text;
}

Facets without(Facets facets, std::initializer_list<std::string_view> keys) {
  std::erase_if(facets,
                [keys](const Facet& facet) { return std::ranges::contains(keys, facet.key); });
  return facets;
}

std::string describe(const Facets& facets) {
  std::string words;
  for (const auto& [key, text] : facets) {
    if (!words.empty()) words += ", ";
    if (!is_named(key)) words += key + ' ';
    words += text;
    if (key == "ranks") words += text == "1" ? " rank" : " ranks";
  }
  return words;
}

FacetTable::FacetTable(std::span<const Row> rows) {
  for (const Row& row : rows) of_row.push_back(facets_of(row));
  if (!rows.empty()) constant = without(of_row.front(), {"algorithm"});
  for (const Facets& facets : of_row) {
    std::erase_if(constant,
                  [&](const Facet& facet) { return text_at(facets, facet.key) != facet.text; });
  }
  for (Facets& facets : of_row) {
    std::erase_if(facets,
                  [&](const Facet& facet) { return std::ranges::contains(constant, facet); });
    for (const Facet& facet : facets) {
      if (!std::ranges::contains(keys, facet.key)) keys.push_back(facet.key);
    }
  }
  std::ranges::stable_sort(keys, {}, place_of);
}

}  // namespace collsim::reports
