#include "collsim/mpi/job/own_line.hpp"

#include <algorithm>

#include "collsim/mpi/job/points.hpp"
#include "collsim/reports/study.hpp"
#include "collsim/results/results_json.hpp"
#include "collsim/study/study.hpp"
#include "collsim/support/descriptor.hpp"
#include "collsim/support/output.hpp"

namespace collsim::mpi {
namespace {

Output output_at(const std::string& path) { return path.empty() ? Output{} : Output{path}; }

}  // namespace

bool run_scenario(const RunnerOptions& options, bool is_simulated,
                  const std::function<Record(const RunRequest&)>& carry_out) {
  const scenarios::Scenario scenario{options.scenario};
  Output json = output_at(options.json);
  Output csv = output_at(options.csv);
  check_distinct({&json, &csv}, scenario.files());
  const auto backend = [&](const scenarios::Scenario& /*scenario*/,
                           std::span<const std::size_t> points, const study::RunSettings& settings,
                           const study::RunListener& listener) {
    RowCollector rows{listener};
    for (const std::size_t index : points) {
      const scenarios::Point first = scenario.point(index);
      for (int repeat = 0; repeat < first.repeats; ++repeat) {
        scenarios::Point point = first;
        point.reseed_for(repeat);
        const PlannedRun run = plan_run(point, repeat, {is_simulated, is_simulated}, settings);
        const Record record = run.order ? carry_out(*run.order) : Record{};
        rows.add(run.row, run.order ? &record : nullptr, repeat, point.repeats);
        listener.on_tick();
      }
    }
  };
  const Results results = study::Study{scenario,
                                       {.backend_name = is_simulated ? "smpi" : "mpi",
                                        .backend = backend,
                                        .settings = {.verifies = !options.skips_checks}}}
                              .run();
  write_all(json.is_standard_output() || csv.is_standard_output() ? STDERR_FILENO : STDOUT_FILENO,
            reports::study_text(results, false));
  if (json) json.write(results_json(results));
  if (csv) csv.write(reports::study_csv(results));
  return !std::ranges::contains(results.rows, Verdict::failed, &Row::verdict);
}

}  // namespace collsim::mpi
