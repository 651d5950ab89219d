#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collsim/study/backend.hpp"
#include "collsim/support/process/workers.hpp"

namespace collsim::study {

/// Estimates how long a study has to go. Work is counted in simulated messages and in checked
/// steps, and the time for one unit is measured apart for checks and for each algorithm, since it
/// differs by orders of magnitude. A short study pays nothing for it.
class Forecaster {
 public:
  Forecaster(const Scenario& scenario, const RunSettings& settings);

  /// Registers a point's repeats, and whether one of them checks the call.
  void add_point(const Point& point, bool checks);
  void count_finished(const Row& run, bool has_checked);
  /// For each busy worker, before `forecast`.
  void count_running(std::size_t point, int repeat, std::uint64_t mark);
  void forget_running(std::size_t point, int repeat);

  /// Nothing until the rates are known.
  std::optional<Forecast> forecast();

 private:
  using Clock = std::chrono::steady_clock;

  /// Work of one kind.
  struct Account {
    double seconds = 0;
    double finished_work = 0;
    double remaining_work = 0;  ///< Of the estimated points that have not finished.
    double running_work = 0;    ///< Done so far by the runs that have not finished.
  };
  struct PendingPoint {
    int run_count = 0;
    bool checks = false;
    Account* account = nullptr;  ///< Null until its work is estimated.
    double timing_work = 0;      ///< Of one run.
    double check_work = 0;
  };
  struct RunningRun {
    Account* account = nullptr;
    double timing_work = 0;
    double check_work = 0;
    bool is_past_check = false;
  };

  double estimate_check_work(double message_count, int rank_count) const;
  void estimate_more_points();
  void record_estimates(std::string_view text);
  double estimate_remaining_seconds() const;

  const Scenario& scenario_;
  Bytes check_memory_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_tick_ = start_;
  Clock::time_point next_estimate_ = start_;

  std::map<std::size_t, PendingPoint> pending_;
  std::map<std::pair<std::size_t, int>, RunningRun> running_;
  std::map<std::string, Account> timing_accounts_;
  Account check_account_;
  Count estimated_count_ = 0;  ///< Of the pending points.
  double message_count_ = 0;   ///< Of the runs that are finished or estimated.
  sim::Model model_ = sim::Model::flow;
  bool sweeps_network_ = false;
};

}  // namespace collsim::study
