#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include <fmt/core.h>
#include <sched.h>

#include "collsim/audit/audit.hpp"
#include "collsim/study/progress.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/process/workers.hpp"

namespace collsim::audit {
namespace {

/// Restricts this process and its launches to one of `part_count` parts of the available cores.
/// Ranks that share cores with another launch poll for peers that the scheduler has stopped, which
/// nearly doubles the CPU time. Parts share a core only if there are more parts than cores.
void restrict_to_core_part(int part_index, int part_count) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  const int core_count = CPU_COUNT(&cores);
  const int first = part_index * core_count / part_count;
  const int last = std::max(first + 1, (part_index + 1) * core_count / part_count);
  for (int core = 0, position = 0; position < core_count; ++core) {
    if (!CPU_ISSET(core, &cores)) continue;
    if (position < first || position >= last) CPU_CLR(core, &cores);
    ++position;
  }
  sched_setaffinity(0, sizeof cores, &cores);
}

class SearchScheduler {
 public:
  SearchScheduler(const Scope& scope, Library& library, const AuditOptions& options)
      : scope_{scope}, library_{library}, options_{options} {}

  std::vector<SearchResult> run() && {
    recover_results();
    std::vector<Collective> pending = scope_.collectives;
    std::erase_if(pending, [this](Collective collective) { return results_.contains(collective); });
    if (options_.jobs > 1 && pending.size() > 1) {
      run_in_workers(pending);
    } else {
      for (const Collective collective : pending) {
        const auto on_progress = [&](double fraction) { show_progress(collective, fraction); };
        add_result(
            search_collective(scope_, collective, library_, {on_progress, options_.on_cause}));
      }
    }
    std::vector<SearchResult> ordered;
    ordered.reserve(scope_.collectives.size());
    for (const Collective collective : scope_.collectives)
      ordered.push_back(std::move(results_.at(collective)));
    return ordered;
  }

 private:
  void recover_results() {
    if (options_.journal == nullptr) return;
    for (const std::string& line : options_.journal->recover()) {
      if (const auto result = parse_search_result(line))
        results_.emplace(result->collective, *result);
    }
    if (results_.empty()) return;
    progress_.say(fmt::format("Resuming: {} of {} collectives are in {}.", results_.size(),
                              scope_.collectives.size(), options_.journal->path()));
  }

  void run_in_workers(const std::vector<Collective>& pending) {
    constexpr double mark_scale = 1000;
    const int worker_count = std::min(options_.jobs, static_cast<int>(pending.size()));
    WorkerPool pool{{worker_count}};
    for (std::size_t index = 0; index < pending.size(); ++index) pool.add();
    pool.run(
        {.work =
             [&](const WorkerPool::Task& task, Worker& worker) {
               // Each worker starts with one of the first tasks.
               if (std::cmp_less(task.id, worker_count))
                 restrict_to_core_part(static_cast<int>(task.id), worker_count);
               const auto on_progress = [&](double fraction) {
                 worker.mark(static_cast<std::uint64_t>(fraction * mark_scale));
               };
               return serialise_result(search_collective(scope_, pending[task.id], library_,
                                                         {on_progress, options_.on_cause}));
             },
         .on_result = [&](const WorkerPool::Task& /*task*/,
                          std::string_view line) { add_result(parse_search_result(line).value()); },
         .on_crash =
             [&](const WorkerPool::Task& task, const Crash& crash) {
               throw InputError{
                   fmt::format("the worker that audits {} {}; repeat the command to resume",
                               name_of(pending[task.id]), to_string(crash))};
             },
         .on_tick = [] {},
         .on_mark =
             [&](const WorkerPool::Task& task, std::uint64_t mark) {
               show_progress(pending[task.id], static_cast<double>(mark) / mark_scale);
             }});
  }

  void add_result(SearchResult result) {
    if (options_.journal != nullptr && !options_.journal->append(serialise_result(result))) {
      progress_.say(
          fmt::format("Cannot write {}: {}. {} would be audited again after an interruption.",
                      options_.journal->path(), std::strerror(errno), name_of(result.collective)));
    }
    fractions_.erase(result.collective);
    results_.emplace(result.collective, std::move(result));
  }

  void show_progress(Collective collective, double fraction) {
    fractions_[collective] = fraction;
    auto done = static_cast<double>(results_.size());
    for (const auto& [running, part] : fractions_) done += part;
    progress_.update(std::ssize(results_), std::ssize(scope_.collectives),
                     done / static_cast<double>(scope_.collectives.size()));
  }

  const Scope& scope_;
  Library& library_;
  const AuditOptions& options_;
  study::Progress progress_{"collectives"};
  std::map<Collective, SearchResult> results_;
  std::map<Collective, double> fractions_;  ///< Of the searches that are running.
};

}  // namespace

std::vector<SearchResult> run_searches(const Scope& scope, Library& library,
                                       const AuditOptions& options) {
  return SearchScheduler{scope, library, options}.run();
}

}  // namespace collsim::audit
