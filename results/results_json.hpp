#pragma once

#include <string>
#include <string_view>

#include "collsim/results/results.hpp"
#include "collsim/support/json/document.hpp"

// Results as JSON, and back with every bit.
namespace collsim {

inline constexpr Bytes max_results_size = gibibytes(1);

Json row_to_json(const Row& row);
/// On one line.
std::string row_json(const Row& row);
/// Throws InputError.
Row parse_row(std::string_view json);

/// With a line for each row.
std::string results_json(const Results& results);
/// `measured`, unless it is null, is the value of the key `measured`.
std::string results_json(const Results& results, const Json& measured);
/// Both throw an InputError that names `path`.
Results read_results(const std::string& path);
Results parse_results(const std::string& path, const std::string& text);

/// `text` in quotes.
std::string json_string(std::string_view text);

}  // namespace collsim
