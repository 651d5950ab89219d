#include "collsim/mpi/launcher/study.hpp"

#include <map>

#include <fmt/core.h>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/mpi/job/points.hpp"
#include "collsim/mpi/launcher/command.hpp"
#include "collsim/platform/handover.hpp"
#include "collsim/study/simulated/point_runner.hpp"
#include "collsim/support/text.hpp"

namespace collsim::mpi {
namespace {

using scenarios::Point;
using scenarios::Scenario;

std::string smpi_name_of(sim::Model model) {
  return sim::is_flow_model(model) ? "CM02" : std::string{cut(name_of(model), ':').second};
}

class LaunchedStudy {
 public:
  LaunchedStudy(const Scenario& scenario, const study::RunSettings& settings,
                const study::RunListener& listener, const LaunchOptions& options)
      : scenario_{scenario},
        settings_{settings},
        listener_{listener},
        options_{options},
        rows_{listener} {}

  void run(std::span<const std::size_t> points) {
    for (const std::size_t index : points) plan(index);
    if (is_smpi()) name_hosts();
    std::map<std::string, std::vector<Run*>> sharing_a_cluster;
    for (Run& run : runs_) sharing_a_cluster[run.cluster_key].push_back(&run);
    for (const auto& [key, runs] : sharing_a_cluster) launch_together(runs);
  }

 private:
  struct Run {
    std::size_t point;
    int repeat;
    int repeats;
    PlannedRun planned;
    /// Under SMPI: a line for the platform and the model, and then one for each endpoint's host.
    std::string cluster_key;
  };

  bool is_smpi() const { return options_.backend == Backend::smpi; }

  Point point_of(std::size_t index, int repeat) const {
    Point point = scenario_.point(index);
    point.reseed_for(repeat);
    const auto hosts = platform::host_count(point.platform);
    // The switches above the ranks follow the placement, which each repeat draws anew.
    if (hosts && point.spec.switch_tree) {
      const auto placed = point.hosts_of_ranks(point.placement, *hosts);
      point.spec = scenarios::make_specs(point.spec, point.platform, placed).front();
    }
    return point;
  }

  void plan(std::size_t index) {
    const LaunchTarget launch_target{is_smpi(), is_smpi() || runs_on_this_machine(options_)};
    const int repeats = scenario_.point(index).repeats;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      PlannedRun planned = plan_run(point_of(index, repeat), repeat, launch_target, settings_);
      if (planned.order) {
        planned.order->has_switch_ranks = is_smpi();
        runs_.push_back({index, repeat, repeats, std::move(planned)});
      } else {
        rows_.add(std::move(planned.row), nullptr, repeat, repeats);
      }
    }
  }

  /// Only SimGrid knows the hosts of an XML file, and it takes one file per process.
  void name_hosts() {
    WorkerPool pool{{settings_.jobs}};
    for (std::size_t i = 0; i < runs_.size(); ++i) pool.add(std::to_string(i));
    study::PointRunner builder{scenario_, settings_};
    const auto run_of = [this](const WorkerPool::Task& task) -> Run& {
      return runs_[parse_count(task.request)];
    };
    pool.run({.work = [&](const auto& task,
                          Worker& worker) { return cluster_key_of(run_of(task), builder, worker); },
              .on_result =
                  [&](const auto& task, std::string_view key) {
                    run_of(task).cluster_key = key;
                    if (key.empty()) pool.add_first(task.request);
                  },
              .on_crash =
                  [&](const auto& task, const Crash& crash) {
                    scenario_.refuse_platform(scenario_.point(run_of(task).point), "",
                                              "building it " + to_string(crash));
                  }});
  }

  /// Empty if only a new worker can build the platform.
  std::string cluster_key_of(const Run& run, study::PointRunner& builder, Worker& worker) const {
    Point point = point_of(run.point, run.repeat);
    std::string key = fmt::format("{} {}", name_of(std::exchange(point.model, sim::Model::flow)),
                                  platform::encode_description(point.platform));
    const sim::Cluster* cluster = builder.cluster_for(point, worker);
    if (cluster == nullptr) return "";
    std::vector<platform::NodeId> hosts = scenario_.place(point, cluster->fabric());
    const RankCalls calls{point.spec};
    for (EndpointId aggregator = point.spec.ranks();
         point.spec.chain && aggregator < calls.endpoints(); ++aggregator)
      hosts.push_back((*calls.context().aggregators)[aggregator].switch_node);
    for (const platform::NodeId host : hosts) key += '\n' + cluster->node_name(host);
    return key;
  }

  void launch_together(const std::vector<Run*>& runs) {
    std::optional<VirtualCluster> cluster;
    if (is_smpi()) {
      const Point point = scenario_.point(runs[0]->point);
      const auto lines = split(runs[0]->cluster_key, '\n');
      cluster = {point.platform, {lines.begin() + 1, lines.end()}, smpi_name_of(point.model)};
    }
    std::vector<RunRequest> orders;
    orders.reserve(runs.size());
    for (Run* run : runs) orders.push_back(*std::move(run->planned.order));
    const auto on_record = [&](std::size_t index, const Record& record) {
      Run& run = *runs[index];
      rows_.add(std::move(run.planned.row), &record, run.repeat, run.repeats);
      if (listener_.on_tick) listener_.on_tick();
    };
    launch(orders, options_, {on_record}, cluster ? &*cluster : nullptr);
  }

  const Scenario& scenario_;
  const study::RunSettings& settings_;
  const study::RunListener& listener_;
  const LaunchOptions& options_;
  RowCollector rows_;
  std::vector<Run> runs_;
};

}  // namespace

study::Backend launched_backend(LaunchOptions options) {
  return [options = std::move(options)](
             const Scenario& scenario, std::span<const std::size_t> points,
             const study::RunSettings& settings, const study::RunListener& listener) {
    LaunchedStudy{scenario, settings, listener, options}.run(points);
  };
}

}  // namespace collsim::mpi
