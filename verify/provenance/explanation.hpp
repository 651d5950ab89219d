#pragma once

#include "collsim/results/finding.hpp"
#include "collsim/verify/provenance/comparison.hpp"

namespace collsim::verify {

/// Says what kind of fault a difference shows, and finds the step that brought it in.
/// Contributions are written `r2[5]`, for element 5 of rank 2.
Failure explain(const Difference& difference, const Terms& terms, const CollectiveSpec& spec);

/// Says where a rank's right result was combined in another tree than on the rank before.
Failure explain_other_tree(EndpointId rank, std::span<const Content> before,
                           std::span<const Content> own, const Terms& terms,
                           const CollectiveSpec& spec);

}  // namespace collsim::verify
