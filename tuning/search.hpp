#pragma once

#include <map>

#include "collsim/scenarios/scenario.hpp"
#include "collsim/tuning/target.hpp"

namespace collsim::tuning {

/// Throws an InputError that suggests a name.
Assumption parse_assumption(std::string_view name);
std::string_view name_of(Assumption assumption);
/// Completes "The program promises that ...".
std::string_view meaning_of(Assumption assumption);

/// An algorithm, and its mean time over the points of one collective, rank count and size.
struct Timing {
  Selection selection;
  Seconds time;
};

/// What the search found for one collective, rank count and size.
struct Outcome {
  Collective collective = Collective::barrier;
  int ranks = 0;
  Bytes size;
  std::optional<Timing> by_default;
  std::optional<Timing> chosen;  ///< Nothing if the default stays.
  /// Faster than both, but unsafe without `missing`.
  std::optional<Timing> withheld;
  Assumptions missing;
  /// One point of the scenario for each combination of the keys that a rule cannot see.
  std::vector<std::size_t> point_indices;
};

/// Finds the fastest safe algorithm at each point of a scenario.
class Search {
 public:
  Search(const Target& target, Assumptions assumed)
      : target_{target}, assumed_{std::move(assumed)} {}

  /// What to time at a point: for Overrides::algorithms. Throws InputError.
  std::vector<Selection> candidates(const Point& point) const;

  /// From the rows of a scenario that was swept over `candidates`. Sorted, with no collective
  /// that the target cannot tune.
  std::vector<Outcome> outcomes(const scenarios::Scenario& scenario,
                                std::span<const Row> rows) const;

 private:
  struct Cell;

  std::vector<Selection> offers(const Point& point) const;
  /// The library's version of one of our algorithms, if the target has a model of it.
  Selection get_timed_version(const Selection& selection, const Point& point) const;
  Assumptions missing_for(const Selection& selection) const;
  void decide(const Cell& cell, Outcome& outcome) const;

  const Target& target_;
  Assumptions assumed_;
};

/// An outcome stands for the rank counts and sizes up to the next one, and the last for those below
/// twice its own. `outcomes` must be sorted.
std::vector<Rules> rules_of(std::span<const Outcome> outcomes);

}  // namespace collsim::tuning
