#include "collsim/mpi/runner/timing.hpp"

#include <algorithm>

namespace collsim::mpi {
namespace {

/// On the leader, the slowest rank's time in each of `repeats` calls. `invoker` is null on a rank
/// that takes no part.
std::vector<Seconds> slowest_times(Trial& trial, CallInvoker* invoker, int repeats) {
  const Team& team = trial.rig().team;
  const RunRequest& order = trial.order();
  const Seconds arrival =
      trial.takes_part() && !order.arrivals.empty() ? order.arrivals[team.rank()] : Seconds{};
  Seconds next_progress = now();
  std::vector<Seconds> times(repeats);
  for (Seconds& time : times) {
    if (!is_simulated && team.is_leader() && now() >= next_progress) {
      trial.rig().listener.on_progress();
      next_progress = now() + Seconds{1};
    }
    team.align();
    if (invoker == nullptr) continue;
    const Seconds start = now();
    spend(arrival);
    trial.guarded([&] {
      for (int call = 0; call < order.test.spec.calls; ++call) {
        invoker->start();
        invoker->wait();
      }
    });
    time = now() - start;
  }
  trial.close_switch_ranks();
  // Or the ranks that are done would talk while the others are still being timed.
  team.align();
  for (const std::string& bytes : team.gather(to_bytes(times))) {
    std::ranges::transform(times, from_bytes<Seconds>(bytes), times.begin(),
                           [](Seconds a, Seconds b) { return std::max(a, b); });
  }
  return times;
}

/// How many calls fit in `budget`, going by the leader's `times`.
int repeats_within(const Team& team, Seconds budget, const std::vector<Seconds>& times, int fewest,
                   int most) {
  const double fitting = budget.value / std::max(times[median_position(times)].value, 1e-9);
  const int repeats = static_cast<int>(std::clamp<double>(fitting, fewest, most));
  return from_bytes<int>(team.broadcast(to_bytes<int>({repeats})))[0];
}

}  // namespace

void measure(Trial& trial, Record& record) {
  Team& team = trial.rig().team;
  // Times do not depend on the data under SMPI, and all ranks' data may not fit in one process.
  const bool has_payload = !is_simulated || trial.order().is_native();
  trial.open(has_payload ? nullptr : team.phantom());
  verify::RankBuffers buffers;
  std::unique_ptr<CallInvoker> invoker;
  trial.guarded([&] {
    if (!trial.takes_part()) return;
    if (has_payload) {
      trial.lay_out(buffers);
      buffers.fill(verify::Reference{trial.definition(), trial.order().test.seed});
    }
    invoker = trial.make_invoker(buffers.addresses());
  });

  std::vector<Seconds> times = slowest_times(trial, invoker.get(), 1);
  trial.count_messages(record);
  if constexpr (!is_simulated) {
    const int warm_ups = repeats_within(team, Seconds{0.05}, times, 2, 100);
    times = slowest_times(trial, invoker.get(), warm_ups);
    const int repeats = repeats_within(team, Seconds{0.25}, times, 11, 2001);
    times = slowest_times(trial, invoker.get(), repeats);
  }
  if (team.is_leader()) record.time = {times[median_position(times)], compute_time_spread(times)};
}

}  // namespace collsim::mpi
