#pragma once

#include <span>
#include <vector>

#include "collsim/core/chain/chain.hpp"
#include "collsim/verify/campaign/matrix.hpp"

namespace collsim::verify {

/// What `verify` calls a chain in place of an algorithm's name.
inline constexpr std::string_view chain_name = "chain";

/// Chains of the registered components, with each one at each position and in each of the settings
/// that it offers as samples.
std::vector<ChainText> sample_chains();

/// The cases for chains on one collective and communicator. They are the matrix of `auto`, on
/// switches of several shapes with and without their grants; and every fault of every link, on one
/// rank, on all and at a switch, with the links before it failing so that it is reached.
std::vector<Case> chain_cases(Collective collective, std::span<const ChainText> chains,
                              Groups groups, const MatrixOptions& options);

/// The matrix of one algorithm. If it uses switches, the cases have them as those of chains do.
std::vector<Case> make_algorithm_cases(const Algorithm& algorithm, Groups groups,
                                       const MatrixOptions& options);

}  // namespace collsim::verify
