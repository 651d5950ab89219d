#pragma once

#include <vector>

#include "collsim/verify/campaign/matrix.hpp"

namespace collsim::verify {

/// Rank counts past the matrix's own, of which one gets a few cases.
struct RankInterval {
  int min_ranks = 0;
  int max_ranks = 0;
};

/// Consecutive intervals, from `min_ranks` up.
std::vector<RankInterval> list_large_jobs(const Algorithm& algorithm, int min_ranks, Level level);

/// The cases for the highest rank count in an interval that meets the algorithm's preconditions.
std::vector<Case> make_large_job_cases(const Algorithm& algorithm, RankInterval interval,
                                       const MatrixOptions& options);

}  // namespace collsim::verify
