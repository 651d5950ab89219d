#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collsim/results/results.hpp"

namespace collsim::reports {

/// One of the things that say which point a row is, as a reader should see it.
struct Facet {
  std::string key;
  std::string text;

  auto operator<=>(const Facet&) const = default;
};

using Facets = std::vector<Facet>;

/// The variant, the collective, any other swept keys, the ranks, the size, and the algorithm with
/// its swept parameters. They do not change when a scenario starts to sweep one of the named ones.
Facets facets_of(const Row& row);

/// The text at `key`, or an empty one.
std::string_view text_at(const Facets& facets, std::string_view key);

Facets without(Facets facets, std::initializer_list<std::string_view> keys);

/// Such as `tapered, allreduce, platform.latency 1us, 64 ranks, 1 MiB, ring`.
std::string describe(const Facets& facets);

/// The facets of a study's rows, parted into those that differ and those that do not.
struct FacetTable {
  explicit FacetTable(std::span<const Row> rows);

  Facets constant;
  std::vector<std::string> keys;  ///< Of those that differ. The algorithm's is always here, last.
  std::vector<Facets> of_row;     ///< With those keys only.
};

}  // namespace collsim::reports
