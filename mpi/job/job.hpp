#pragma once

// What the launcher asks of the runner, and what it hears back.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collsim/platform/host_costs.hpp"
#include "collsim/results/results.hpp"
#include "collsim/verify/case.hpp"

namespace collsim::mpi {

/// One case to check, to time, or both.
struct RunRequest {
  verify::Case test;
  bool is_checked = true;
  bool is_timed = false;
  /// When each rank starts a timed call. If empty, all start at once.
  std::vector<Seconds> arrivals;
  /// Charged under SMPI only.
  platform::HostCosts costs;
  /// The same for messages within a node, if they differ.
  std::optional<platform::HostCosts> inner_costs;
  /// Whether copies and reductions pass through their node's memory.
  bool limits_memory = false;
  /// Whether the launch has a rank after the spec's for each aggregator. Under SMPI only.
  bool has_switch_ranks = false;
  /// Whether the launch goes on, with a new communicator, after a library's wrong result.
  bool outlasts_wrong_result = false;
  /// Whether a library's next call gets a new communicator in any case.
  bool renews_communicator = false;
  /// Multiplies the launch's timeout for this case. The runner does not see it.
  double timeout_factor = 1;

  /// A case that names no algorithm is served by the library's own collective.
  bool is_native() const { return test.spec.selection.algorithm == nullptr; }
};

/// The time from the start until the slowest rank has finished. Under SMPI one run gives it.
struct Measurement {
  Seconds median;
  TimeSpread spread;
};

/// What became of an order, on all of its ranks.
struct Record {
  Verdict verdict = Verdict::unchecked;
  std::string reason;  ///< Why it is unchecked or not applicable.
  std::optional<Failure> failure;
  std::optional<Measurement> time;
  Count messages = 0;  ///< Of one call. The library's own are not counted.
  DispatchResult dispatch_result;
  /// For the library's own collective: the first line of MPI_Get_library_version.
  std::string library;

  static Record failed(Failure failure) {
    return {.verdict = Verdict::failed, .failure = std::move(failure)};
  }
  static Record not_applicable(std::string reason) {
    return {.verdict = Verdict::not_applicable, .reason = std::move(reason)};
  }
};

/// The first line of a job file. Each other line is an order.
struct JobHeader {
  std::vector<std::string> plugins;
  std::string preload;  ///< A library that must have been preloaded.
};

// Each is one line of text. The readers throw InputError.
std::string to_line(const JobHeader& header);
std::string to_line(const RunRequest& order);
std::string to_line(const Record& record);
JobHeader parse_job_header(std::string_view line);
RunRequest parse_order(std::string_view line);
Record parse_record(std::string_view line);

/// What the runner's lines start with, among whatever else is printed.
namespace marker {
inline constexpr std::string_view ready = "@collsim ready";
/// A long order is still moving.
inline constexpr std::string_view alive = "@collsim alive";
/// Followed by the record of the next order.
inline constexpr std::string_view record = "@collsim record ";
/// Followed by the number and the record of an order that a rank cannot go on with. That ends the
/// launch. It may overtake the leader's lines on their way through the launcher.
inline constexpr std::string_view fault = "@collsim fault ";
}  // namespace marker

}  // namespace collsim::mpi
