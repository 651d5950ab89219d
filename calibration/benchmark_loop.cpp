#include "collsim/calibration/benchmark_loop.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/sim/analysis/extrapolation.hpp"
#include "collsim/sim/executor/executor.hpp"

namespace collsim::calibration {
namespace {

/// A call that takes this many barriers' time is not lengthened noticeably by one.
constexpr double long_call_ratio = 30;

/// Every process makes the same calls in order, and times each of them on its own clock.
class CallSequence final : private sim::JobListener {
 public:
  CallSequence(std::span<const CollectiveSpec* const> specs, sim::Cluster& cluster,
               const sim::Machine& machine)
      : network_{cluster.new_network()},
        processes_{sim::create_processes(machine.hosts)},
        executor_{network_.get(), machine.costs},
        positions_(processes_.size()),
        start_times_(processes_.size()),
        durations_(specs.size()) {
    for (const CollectiveSpec* spec : specs) {
      sim::Job& job = executor_.add_job(calls_.emplace_back(*spec), nullptr);
      job.listener = this;
      for (std::size_t rank = 0; rank < processes_.size(); ++rank)
        job.endpoints[rank].bind_process(processes_[rank]);
      jobs_.push_back(&job);
    }
  }

  void run(EndpointId late_rank = 0, Seconds delay = {}) {
    processes_[late_rank].clock = delay;
    for (EndpointId rank = 0; rank < std::ssize(processes_); ++rank) join_next_call(rank);
    executor_.run();
  }

  /// The slowest rank's own time for the call at `index`.
  Seconds get_duration(std::size_t index) const { return durations_[index]; }
  Count get_message_count() const { return message_count_; }

  /// Of the ranks that finish within 1% of the last, the highest, so that rounding cannot decide.
  EndpointId find_last_rank() const {
    const Seconds end = std::ranges::max(processes_, {}, &sim::Process::clock).clock;
    auto rank = static_cast<EndpointId>(processes_.size() - 1);
    while (processes_[rank].clock < end * 0.99) --rank;
    return rank;
  }

 private:
  void join_next_call(EndpointId rank) {
    const std::size_t index = positions_[rank];
    start_times_[rank] = processes_[rank].clock;
    executor_.join(*jobs_[index], rank, calls_[index]);
  }

  void on_rank_finished(sim::Job& /*job*/, EndpointId rank) override {
    Seconds& duration = durations_[positions_[rank]];
    duration = std::max(duration, processes_[rank].clock - start_times_[rank]);
    if (++positions_[rank] < jobs_.size()) join_next_call(rank);
  }

  void on_job_finished(sim::Job& job) override { message_count_ += job.messages; }

  std::unique_ptr<sim::Network> network_;
  std::deque<RankCalls> calls_;
  std::vector<sim::Process> processes_;
  sim::Executor executor_;
  std::vector<sim::Job*> jobs_;
  std::vector<std::size_t> positions_;
  std::vector<Seconds> start_times_;
  std::vector<Seconds> durations_;
  Count message_count_ = 0;
};

struct SynchronizedRun {
  sim::Timing timing;
  EndpointId last_rank;
};

SynchronizedRun run_synchronized(const CollectiveSpec& spec, sim::Cluster& cluster,
                                 const sim::Machine& machine) {
  CallSequence sequence{std::array{&spec}, cluster, machine};
  sequence.run();
  return {{sequence.get_duration(0), sequence.get_message_count()}, sequence.find_last_rank()};
}

}  // namespace

sim::Timing time_in_loop(const CollectiveSpec& call, const Selection& barrier,
                         sim::Cluster& cluster, const sim::Machine& machine) {
  const CollectiveSpec barrier_call{.collective = Collective::barrier,
                                    .selection = barrier,
                                    .first_group = call.first_group,
                                    .nodes = call.nodes};
  auto [timing, last_rank] = run_synchronized(call, cluster, machine);
  const Seconds barrier_time = run_synchronized(barrier_call, cluster, machine).timing.time;
  if (timing.time > barrier_time * long_call_ratio) return timing;

  // With equal start times a symmetric call would stay synchronized, which no real loop does.
  CallSequence loop{std::array{&barrier_call, &call, &barrier_call, &call}, cluster, machine};
  loop.run(last_rank, barrier_time * 2);
  timing.time = std::max(timing.time, (loop.get_duration(1) + loop.get_duration(3)) * 0.5);
  return timing;
}

sim::Timing time_back_to_back(CollectiveSpec call, int iteration_count, sim::Cluster& cluster,
                              sim::Machine machine) {
  const auto simulate_call = [&] {
    const auto network = cluster.new_network();
    machine.network = network.get();
    return sim::simulate(call, machine);
  };
  if (!has_root(call.collective)) {
    const auto plan = sim::plan_extrapolation(call);
    return plan ? sim::extrapolate_timing(*plan, simulate_call) : simulate_call();
  }
  call.calls = 4;
  sim::Timing timing = simulate_call();
  timing.time = (timing.call_ends[3] - timing.call_ends[1]) * 0.5;
  // The mean rank is halfway along the chain, and waits once for the first call to reach it.
  if (iteration_count > 0)
    timing.time += std::max(timing.call_ends[0] - timing.time, Seconds{}) * (0.5 / iteration_count);
  return timing;
}

}  // namespace collsim::calibration
