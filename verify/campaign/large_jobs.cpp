#include "collsim/verify/campaign/large_jobs.hpp"

#include "collsim/verify/campaign/precondition_search.hpp"

namespace collsim::verify {
namespace {

/// The last interval ends here. It is searched only if no smaller job meets the preconditions.
constexpr int max_searched_ranks = 1 << 16;

Groups make_groups(const Algorithm& algorithm, int ranks) {
  if (algorithm.communicator == CommunicatorKind::intra) return {ranks};
  const int second = std::max(ranks / 3, 1);
  return {std::max(ranks - second, 1), second};
}

bool accepts_ranks(const Algorithm& algorithm, int ranks) {
  return PreconditionSearch{algorithm, make_groups(algorithm, ranks)}.is_satisfiable();
}

bool accepts_fewer_ranks(const Algorithm& algorithm, int bound) {
  for (int ranks = 1; ranks < bound; ++ranks) {
    if (accepts_ranks(algorithm, ranks)) return true;
  }
  return false;
}

/// The lowest round number of ranks from `min_ranks` on that meets the preconditions, or 0.
int find_round_rank_count(const Algorithm& algorithm, int min_ranks) {
  for (int ranks = min_ranks; ranks <= max_searched_ranks; ++ranks) {
    const bool is_round = ranks % 1000 == 0 || ranks % (ranks < 4096 ? 8 : 512) == 0;
    if (is_round && accepts_ranks(algorithm, ranks)) return ranks;
  }
  return 0;
}

}  // namespace

std::vector<RankInterval> list_large_jobs(const Algorithm& algorithm, int min_ranks, Level level) {
  // Both sides of the widths of bit masks and of narrow integers, and common sizes of nodes.
  const std::vector<int> ends =
      has_dense_matrix(algorithm, level)
          ? std::vector{48, 64, 65, 96, 128, 131, 258, 1026, max_searched_ranks}
          : std::vector{72, 131};
  std::vector<RankInterval> intervals;
  intervals.reserve(ends.size());
  for (const int end : ends) intervals.push_back({std::exchange(min_ranks, end + 1), end});
  return intervals;
}

std::vector<Case> make_large_job_cases(const Algorithm& algorithm, RankInterval interval,
                                       const MatrixOptions& options) {
  const bool is_only_job = !accepts_fewer_ranks(algorithm, interval.min_ranks);
  int ranks = interval.max_ranks;
  if (ranks == max_searched_ranks) {
    ranks = is_only_job ? find_round_rank_count(algorithm, interval.min_ranks) : 0;
  } else {
    while (ranks >= interval.min_ranks && !accepts_ranks(algorithm, ranks)) --ranks;
  }
  if (ranks < interval.min_ranks) return {};
  constexpr int max_ranks_with_whole_matrix = 131;
  const Groups groups = make_groups(algorithm, ranks);
  if (is_only_job && ranks <= max_ranks_with_whole_matrix)
    return matrix_cases(algorithm.collective, &algorithm, groups, options);
  std::vector<Case> cases = make_sampled_cases(algorithm, groups, options);
  if (is_only_job && !cases.empty()) cases.front().step_budget.reset();
  return cases;
}

}  // namespace collsim::verify
