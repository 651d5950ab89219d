#pragma once

#include <span>
#include <string>
#include <string_view>

namespace collsim {

/// The Levenshtein distance, ignoring letter case.
std::size_t edit_distance(std::string_view from, std::string_view to);

/// Advice for a word that is none of `known`: `did you mean "x"?`, or else the list of choices.
std::string suggest(std::string_view word, std::span<const std::string_view> known);

/// The position of `word` in `known`, ignoring letter case.
/// Throws an InputError such as `unknown <what> "wrod"; did you mean "word"?`.
std::size_t index_of_name(std::string_view what, std::string_view word,
                          std::span<const std::string_view> known);

}  // namespace collsim
