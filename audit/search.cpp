#include "collsim/audit/search.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

namespace collsim::audit {
namespace {

using verify::Case;
using verify::FailedCase;

class Search {
 public:
  Search(Collective collective, Library& library, const SearchListener& listener)
      : library_{library}, listener_{listener}, result_{collective} {}

  SearchResult run(const Scope& scope) && {
    const int earlier_launches = library_.launches();
    // Kernels come first, so that their faults are known when other cases meet them. Large cases
    // come last, since a failure costs more to shrink from there.
    std::map<int, std::vector<Case>> batches;
    const auto add_cases = [&](std::vector<Case> cases) {
      total_count_ += std::ssize(cases);
      for (Case& test : cases) batches[test.spec.ranks()].push_back(std::move(test));
    };
    add_cases(kernel_cases(scope, result_.collective));
    for (const verify::Groups groups : scope.communicators)
      add_cases(communicator_cases(scope, result_.collective, groups));
    if (scope.long_message_rank_count)
      add_cases(list_long_message_cases(scope, result_.collective));
    for (auto& [rank_count, cases] : batches) {
      std::ranges::stable_partition(cases, std::not_fn(is_large));
      sweep(cases);
    }
    for (Deferred& deferred : deferred_) revisit(deferred);
    for (const auto& [key, causes] : causes_) result_.causes.append_range(causes.get_all());
    result_.launches = library_.launches() - earlier_launches;
    return std::move(result_);
  }

 private:
  struct Deferred {
    const Cause* cause;
    std::vector<Case> cases;
  };

  Causes& get_causes(const Case& test) { return causes_[{test.mode, test.spec.communicator()}]; }

  void sweep(std::span<const Case> cases) {
    // Each launch is handed its cases anew, and may end at the first.
    constexpr std::size_t max_launch_cases = 4000;
    std::vector<Case> waiting;
    while (true) {
      std::erase_if(waiting, [this](const Case& test) { return defer(test); });
      for (; !cases.empty() && waiting.size() < max_launch_cases; cases = cases.subspan(1)) {
        if (!defer(cases.front())) waiting.push_back(cases.front());
      }
      if (waiting.empty()) return;
      launch_cases(waiting);
    }
  }

  bool defer(const Case& test) {
    const Cause* cause = get_causes(test).fatal_to(test);
    if (cause == nullptr) return false;
    auto deferred = std::ranges::find(deferred_, cause, &Deferred::cause);
    if (deferred == deferred_.end()) deferred = deferred_.insert(deferred, {cause});
    deferred->cases.push_back(test);
    return true;
  }

  struct FatalCase {
    Case test;
    bool has_new_cause;
  };

  /// Removes from `cases` those that one launch gets through, and investigates their failures.
  /// Gives the case that ended it, if one did.
  std::optional<FatalCase> launch_cases(std::vector<Case>& cases) {
    std::vector<FailedCase> failures;
    const std::size_t done =
        library_.sweep(cases, [&](const Case& test, const mpi::Record& record) {
          if (record.failure) {
            failures.push_back({test, *record.failure});
          } else {
            count_verdict(test, record.verdict);
          }
        });
    cases.erase(cases.begin(), cases.begin() + static_cast<std::ptrdiff_t>(done));
    bool has_new_cause = false;
    for (const FailedCase& failed : failures) has_new_cause = investigate(failed);
    if (failures.empty() || !is_fatal(symptom_of(failures.back().failure))) return std::nullopt;
    return FatalCase{failures.back().test, has_new_cause};
  }

  /// Returns whether it has found a new cause.
  bool investigate(const FailedCase& failed) {
    Causes& causes = get_causes(failed.test);
    if (causes.explain(failed)) {
      count_verdict(failed.test, Verdict::failed);
      return false;
    }
    const std::optional<FailedCase> shrunk = library_.isolate(failed, causes);
    count_verdict(failed.test, shrunk ? Verdict::failed : Verdict::passed);
    if (!shrunk) {
      // What seemed to hang was only slow.
      if (!result_.unconfirmed && failed.failure.kind != FaultKind::never_ends)
        result_.unconfirmed = failed;
      return false;
    }
    const Cause* cause = causes.add(*shrunk, failed);
    if (cause != nullptr) listener_.on_cause(cause->shrunk);
    return cause != nullptr;
  }

  /// Cases that pass cost next to nothing, so the likeliest to pass go first.
  void revisit(Deferred& deferred) {
    std::vector<Case> fatal_cases{deferred.cause->shrunk.test};
    // A layout that a library cannot handle rarely has sizes at which it can.
    int recurrences_left = layout_of(fatal_cases.front()).any() ? 1 : 2;
    while (!deferred.cases.empty() && recurrences_left > 0) {
      std::multimap<int, Case, std::greater<>> by_distance;
      for (Case& test : deferred.cases) {
        int nearest = distance(test, fatal_cases.front());
        for (const Case& other : fatal_cases) nearest = std::min(nearest, distance(test, other));
        by_distance.emplace(nearest, std::move(test));
      }
      deferred.cases.clear();
      for (auto& [nearest, test] : by_distance) deferred.cases.push_back(std::move(test));
      if (std::optional<FatalCase> fatal = launch_cases(deferred.cases)) {
        fatal_cases.push_back(std::move(fatal->test));
        if (!fatal->has_new_cause) --recurrences_left;
      }
    }
    for (const Case& test : deferred.cases) count_verdict(test, Verdict::unchecked);
  }

  void count_verdict(const Case& test, Verdict verdict) {
    CaseTally& tally = result_.tallies[std::to_underlying(test.spec.communicator())];
    if (verdict == Verdict::unchecked) ++tally.unchecked;
    if (verdict == Verdict::passed || verdict == Verdict::failed) ++tally.cases;
    if (verdict == Verdict::failed) ++tally.failed;
    listener_.on_progress(static_cast<double>(++done_count_) / static_cast<double>(total_count_));
  }

  Library& library_;
  const SearchListener& listener_;
  SearchResult result_;
  std::map<std::pair<Mode, CommunicatorKind>, Causes> causes_;
  std::vector<Deferred> deferred_;
  Count done_count_ = 0;
  Count total_count_ = 0;
};

}  // namespace

SearchResult search_collective(const Scope& scope, Collective collective, Library& library,
                               const SearchListener& listener) {
  return Search{collective, library, listener}.run(scope);
}

}  // namespace collsim::audit
