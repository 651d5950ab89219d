#pragma once

namespace collsim::sim {

/// Which of the flow model's solvers works. The first two choices start with `components`, and
/// change solver while that is slow.
enum class SolverChoice {
  /// Changes to `bottlenecks`, which gives the same rates.
  exact,
  /// Likewise, and then to `approximate`.
  fast,
  components,
  bottlenecks,
  approximate,
};

}  // namespace collsim::sim
