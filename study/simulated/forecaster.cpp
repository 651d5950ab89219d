#include "collsim/study/simulated/forecaster.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <sstream>

#include <fmt/core.h>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/sim/analysis/message_estimate.hpp"
#include "collsim/study/simulated/approximation.hpp"
#include "collsim/study/simulated/point_runner.hpp"
#include "collsim/study/simulated/workload_runner.hpp"
#include "collsim/verify/scaling/scaled_check.hpp"

namespace collsim::study {
namespace {

using namespace std::chrono_literals;

constexpr auto first_forecast_delay = 3s;
/// Estimating points takes `estimate_duration` out of every `estimate_interval`, until all are
/// done.
constexpr auto estimate_duration = 700ms;
constexpr auto estimate_interval = 8s;
constexpr Seconds estimate_stall_limit{5};

/// A rate that was measured for less is replaced by a more general one.
constexpr double min_measured_seconds = 0.3;
constexpr double typical_seconds_per_message = 5e-7;
constexpr double typical_seconds_per_step = 2e-7;
constexpr double steps_per_message = 3;

/// Handing out a run and starting its ranks takes about as long as this many messages.
double get_startup_work(int rank_count) { return 1000 + 4.0 * rank_count; }

std::string get_account_name(const Row& row) {
  const auto model = std::ranges::find(row.point, "model", &Coordinate::key);
  return fmt::format("{} {} {}", name_of(row.collective), row.algorithm,
                     model != row.point.end() ? to_string(Coordinates{*model}) : "");
}

/// Whether a model without links or routes could give equal times for all values of a swept key.
bool is_network_key(const Coordinate& coordinate) {
  constexpr auto prefixes = std::to_array<std::string_view>(
      {"platform", "placement", "model", "seed", "communicators", "interleaved", "ranks_per_node"});
  return std::ranges::any_of(
      prefixes, [&](std::string_view prefix) { return coordinate.key.starts_with(prefix); });
}

/// One line: the index, the messages sent, and the messages simulated. Empty if they are unknown.
std::string estimate_point(const Point& point) {
  const CollectiveSpec& call = point.spec;
  double sent = 0;
  std::optional<sim::ExtrapolationPlan> plan;
  try {
    if (point.workload) {
      const std::optional<double> message_count = estimate_workload_messages(point);
      if (!message_count) return {};
      sent = *message_count;
    } else if (call.selection.algorithm != nullptr && !RankCalls{call}.refusal()) {
      sent = sim::estimate_message_count(call) * call.calls * point.communicators.count;
      if (sent > sim::max_simulated_messages) plan = find_extrapolation_plan(point);
    }
  } catch (const std::exception&) {
    sent = 0;  // Its run fails as early.
  }
  const double simulated = plan ? plan->message_count * point.communicators.count : sent;
  return fmt::format("{} {} {}\n", point.index, sent, simulated);
}

}  // namespace

Forecaster::Forecaster(const Scenario& scenario, const RunSettings& settings)
    : scenario_{scenario}, check_memory_{settings.check_memory} {}

void Forecaster::add_point(const Point& point, bool checks) {
  pending_[point.index] = {point.repeats, checks};
  model_ = point.model;
  sweeps_network_ |=
      !point.variant.empty() || std::ranges::any_of(point.coordinates, is_network_key);
}

double Forecaster::estimate_check_work(double message_count, int rank_count) const {
  const double step_count = steps_per_message * (get_startup_work(rank_count) + message_count);
  const auto step_limit = static_cast<double>(verify::get_step_limit(check_memory_, rank_count));
  return step_count <= step_limit ? step_count : step_limit / verify::smaller_case_step_divisor;
}

void Forecaster::count_finished(const Row& run, bool has_checked) {
  const auto found = pending_.find(run.index);
  PendingPoint& point = found->second;
  const auto messages = static_cast<double>(run.messages);
  if (point.account != nullptr) {
    point.account->remaining_work -= point.timing_work;
    point.account->finished_work += run.messages > 0 ? point.timing_work : 0;
  } else {
    const double simulated =
        run.approximation.empty() ? messages : std::min(messages, sim::max_simulated_messages);
    timing_accounts_[get_account_name(run)].finished_work +=
        get_startup_work(run.ranks) + simulated;
    message_count_ += messages;
  }
  if (has_checked) {
    check_account_.finished_work += estimate_check_work(messages, run.ranks);
    check_account_.remaining_work -= std::exchange(point.check_work, 0);
    point.checks = false;
  }
  if (--point.run_count > 0) return;
  check_account_.remaining_work -= point.check_work;
  estimated_count_ -= point.account != nullptr ? 1 : 0;
  pending_.erase(found);
}

void Forecaster::count_running(std::size_t point, int repeat, std::uint64_t mark) {
  RunningRun& run = running_[{point, repeat}];
  if (run.account == nullptr)
    run.account = &timing_accounts_[get_account_name(scenario_.point(point).blank_row())];
  const double seconds = std::chrono::duration<double>{Clock::now() - last_tick_}.count();
  if (stage_of(mark) == Stage::checking) {
    check_account_.seconds += seconds;
    const double step_count = get_progress(mark);
    check_account_.running_work += step_count - std::exchange(run.check_work, step_count);
    return;
  }
  run.account->seconds += seconds;
  if (stage_of(mark) != Stage::simulating) return;
  run.is_past_check = true;
  // A message's start and its arrival are a step each.
  const double message_count = std::max(get_progress(mark) / 2, run.timing_work);
  run.account->running_work += message_count - std::exchange(run.timing_work, message_count);
}

void Forecaster::forget_running(std::size_t point, int repeat) {
  const auto node = running_.extract({point, repeat});
  if (node.empty()) return;
  node.mapped().account->running_work -= node.mapped().timing_work;
  check_account_.running_work -= node.mapped().check_work;
}

// In a worker, since it runs the user's algorithm.
void Forecaster::estimate_more_points() {
  const auto estimate = [&](const WorkerPool::Task& /*task*/, Worker& worker) {
    std::vector<std::size_t> indices;
    for (const auto& [index, point] : pending_) {
      if (point.account == nullptr) indices.push_back(index);
    }
    std::ranges::shuffle(indices, std::minstd_rand{indices.size()});
    const auto deadline = Clock::now() + estimate_duration;
    std::string text;
    for (std::size_t i = 0; i < indices.size() && Clock::now() < deadline; ++i) {
      worker.mark(i);
      text += estimate_point(scenario_.point(indices[i]));
    }
    return text;
  };
  next_estimate_ = Clock::now() + estimate_interval;
  WorkerPool pool{{.stall_limit = estimate_stall_limit}};
  pool.add();
  pool.run({estimate, [&](const auto& /*task*/, std::string_view text) { record_estimates(text); },
            [&](const auto& /*task*/, const Crash& /*crash*/) {
              next_estimate_ = Clock::time_point::max();
            }});
}

void Forecaster::record_estimates(std::string_view text) {
  if (text.empty()) next_estimate_ = Clock::time_point::max();
  std::istringstream lines{std::string{text}};
  std::size_t index = 0;
  for (double sent = 0, simulated = 0; lines >> index >> sent >> simulated;) {
    const Row row = scenario_.point(index).blank_row();
    PendingPoint& point = pending_.at(index);
    point.account = &timing_accounts_[get_account_name(row)];
    point.timing_work = get_startup_work(row.ranks) + simulated;
    point.account->remaining_work += point.timing_work * point.run_count;
    // A workload checks each distinct call only once, which is little beside its replay.
    if (point.checks && !scenario_.point(index).workload)
      point.check_work = estimate_check_work(sent / row.calls, row.ranks);
    check_account_.remaining_work += point.check_work;
    message_count_ += sent * point.run_count;
    ++estimated_count_;
  }
}

double Forecaster::estimate_remaining_seconds() const {
  const auto get_rate = [](const Account& account, double fallback) {
    const double work = account.finished_work + account.running_work;
    return account.seconds >= min_measured_seconds && work > 0 ? account.seconds / work : fallback;
  };
  Account all;
  for (const auto& [name, account] : timing_accounts_) {
    all.seconds += account.seconds;
    all.finished_work += account.finished_work + account.running_work;
  }
  const double general_rate = get_rate(all, typical_seconds_per_message);
  const double check_rate = get_rate(check_account_, typical_seconds_per_step);
  double seconds = check_account_.remaining_work * check_rate;
  for (const auto& [name, account] : timing_accounts_)
    seconds += account.remaining_work * get_rate(account, general_rate);
  // The estimated points are a random sample of those that remain.
  seconds *= static_cast<double>(pending_.size()) / static_cast<double>(estimated_count_);

  double longest = 0;
  for (const auto& [key, run] : running_) {
    const PendingPoint& point = pending_.at(key.first);
    const double rate = get_rate(*run.account, general_rate);
    const double checked =
        run.is_past_check ? point.check_work : std::min(run.check_work, point.check_work);
    const double done = std::min(run.timing_work, point.timing_work) * rate +
                        (key.second == 0 ? checked * check_rate : 0);
    seconds -= done;
    longest = std::max(longest, point.timing_work * rate - done);
  }
  return std::max(seconds / static_cast<double>(std::max<std::size_t>(running_.size(), 1)),
                  longest);
}

std::optional<Forecast> Forecaster::forecast() {
  last_tick_ = Clock::now();
  if (last_tick_ - start_ < first_forecast_delay) return std::nullopt;
  if (estimated_count_ < std::ssize(pending_) && last_tick_ >= next_estimate_)
    estimate_more_points();
  if (estimated_count_ == 0) return std::nullopt;
  const double seconds = estimate_remaining_seconds();
  if (seconds <= 0) return std::nullopt;
  const double scale = static_cast<double>(pending_.size()) / static_cast<double>(estimated_count_);
  return Forecast{.to_go = Seconds{seconds},
                  .messages = message_count_ * scale,
                  .model = model_,
                  .sweeps_network = sweeps_network_};
}

}  // namespace collsim::study
