#pragma once

#include <span>
#include <string>

#include "collsim/reports/facets.hpp"

namespace collsim::reports {

/// A table of where the time of each workload goes, and their notes. Empty if no row has a
/// breakdown. With `lists_critical_path` it has all the calls on the path, and not only the
/// largest.
std::string format_breakdowns(std::span<const Row> rows, const FacetTable& facets,
                              bool lists_critical_path);

}  // namespace collsim::reports
