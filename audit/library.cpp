#include "collsim/audit/library.hpp"

#include <algorithm>

#include "collsim/audit/shrink_candidates.hpp"
#include "collsim/support/error.hpp"

namespace collsim::audit {

using verify::Case;
using verify::FailedCase;

Library::Library(mpi::LaunchOptions options, Launcher launcher, CaseFilter filter)
    : confirming_options_{std::move(options)},
      launcher_{std::move(launcher)},
      filter_{std::move(filter)} {
  confirming_options_.is_in_background = true;
  searching_options_ = confirming_options_;
  searching_options_.timeout = confirming_options_.timeout * 0.25;
}

std::size_t Library::launch_once(
    std::span<const Case> cases, mpi::LaunchOptions options, const mpi::RunRequest& prototype,
    const std::function<void(const Case&, const mpi::Record&)>& on_record) {
  if (cases.empty()) return 0;
  std::vector<mpi::RunRequest> orders;
  orders.reserve(cases.size());
  for (const Case& test : cases) {
    orders.emplace_back(prototype).test = test;
    // Mapping gigabytes can take seconds on a busy machine, which must not confirm a hang.
    constexpr double slow_case_factor = 4;
    if (is_large(test) || has(traits_of(test), Trait::vast_extent))
      orders.back().timeout_factor = slow_case_factor;
    options.fewest_ranks = std::max(options.fewest_ranks, test.spec.ranks());
  }
  ++launches_;
  std::size_t done = 0;
  launcher_(orders, options,
            {[&](std::size_t order, const mpi::Record& record) {
               done = order + 1;
               on_record(cases[order], record);
             },
             [&](std::size_t /*order*/) { return done == 0; }});
  return done;
}

std::size_t Library::sweep(std::span<const Case> cases,
                           const std::function<void(const Case&, const mpi::Record&)>& on_record) {
  return launch_once(cases, searching_options_, {.outlasts_wrong_result = true}, on_record);
}

mpi::Record Library::alone_with(const Case& test, const mpi::LaunchOptions& options) {
  mpi::Record result;
  launch_once({&test, 1}, options, {},
              [&](const Case& /*test*/, const mpi::Record& record) { result = record; });
  return result;
}

mpi::Record Library::alone(const Case& test) { return alone_with(test, confirming_options_); }

std::optional<mpi::Record> Library::alone_by_default(const Case& test) {
  // The options of the user's own launcher may be what keeps ranks off this machine.
  const bool drops_options =
      confirming_options_.launcher.empty() && !confirming_options_.launcher_options.empty();
  if (!drops_options && confirming_options_.preload.empty()) return std::nullopt;
  mpi::LaunchOptions options = confirming_options_;
  options.preload.clear();
  if (drops_options) options.launcher_options.clear();
  try {
    return alone_with(test, options);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<FailedCase> Library::simpler_failure(const FailedCase& failed, const Causes& known) {
  const Symptom symptom = symptom_of(failed.failure);
  if (minimal_.contains({to_string(failed.test), symptom})) return std::nullopt;
  std::vector<Case> candidates = list_shrink_candidates(failed.test);
  // A cause that has spared this case may spare its candidates too.
  const Cause* const sparing = known.fatal_to(failed.test);
  std::erase_if(candidates, [&](const Case& test) {
    const Cause* cause = known.fatal_to(test);
    return !filter_.admits(test) || (cause != nullptr && cause != sparing) ||
           passed_.contains(to_string(test));
  });
  const mpi::RunRequest prototype{.outlasts_wrong_result = is_fatal(symptom),
                                  .renews_communicator = true};
  constexpr int max_launches = 4;
  for (int i = 0; i < max_launches && !candidates.empty(); ++i) {
    std::optional<Failure> last;
    const std::size_t done = launch_once(candidates, searching_options_, prototype,
                                         [&](const Case& test, const mpi::Record& record) {
                                           last = record.failure;
                                           if (!last) passed_.insert(to_string(test));
                                         });
    if (!last) break;
    const Case fatal_case = candidates[done - 1];
    if (symptom_of(*last) == symptom) return FailedCase{fatal_case, *last};
    // It fails in another way, which is for the sweep to find. So would those of about its size.
    candidates.erase(candidates.begin(), candidates.begin() + static_cast<std::ptrdiff_t>(done));
    std::erase_if(candidates, [&](const Case& test) {
      return test.spec.ranks() == fatal_case.spec.ranks() && contains(test, fatal_case) &&
             bytes_of(test) <= 4 * bytes_of(fatal_case);
    });
  }
  minimal_.emplace(to_string(failed.test), symptom);
  return std::nullopt;
}

std::optional<FailedCase> Library::isolate(const FailedCase& failed, const Causes& known) {
  constexpr std::size_t max_steps = 8;
  std::vector<FailedCase> steps{failed};
  while (steps.size() <= max_steps) {
    std::optional<FailedCase> simpler = simpler_failure(steps.back(), known);
    if (!simpler) break;
    steps.push_back(std::move(*simpler));
  }
  // A step may have failed only for what the cases before it did to the library.
  for (; !steps.empty(); steps.pop_back()) {
    const Case& test = steps.back().test;
    mpi::Record& record = confirmed_[to_string(test)];
    if (!record.failure) record = alone(test);
    if (record.failure) return FailedCase{test, *record.failure};
  }
  return std::nullopt;
}

}  // namespace collsim::audit
