#pragma once

#include <span>
#include <string>

#include "collsim/core/registry/registry.hpp"

namespace collsim::reports {

/// Algorithms in the order in which to show them, with those of one collective together.
using Catalogue = std::span<const Algorithm* const>;

/// The names for each collective, or for a single collective a row for each algorithm.
std::string catalogue_text(Catalogue algorithms);
std::string catalogue_json(Catalogue algorithms);
/// The page docs/algorithms.md.
std::string catalogue_markdown(Catalogue algorithms);

}  // namespace collsim::reports
