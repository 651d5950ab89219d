#pragma once

#include <string>

#include "collsim/reports/accuracy.hpp"
#include "collsim/results/results.hpp"

// A study's results, in each form other than JSON.
namespace collsim::reports {

/// A table, with the rows' explanations if `explains`; then the answer and any failures.
std::string study_text(const Results& results, bool explains);

std::string study_csv(const Results& results);

/// One page that needs no network. `chart_library` is the text of Chart.js; if that is empty, the
/// page says so in place of its curves.
std::string study_html(const Results& results, std::string_view chart_library,
                       std::span<const Pairing> measured = {});

/// Where the build expects Chart.js.
std::string chart_library_path();

}  // namespace collsim::reports
