#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "collsim/core/registry/dispatch_log.hpp"
#include "collsim/core/registry/selection.hpp"
#include "collsim/results/finding.hpp"
#include "collsim/results/workload_breakdown.hpp"

namespace collsim {

/// The value that a swept key has at one point.
struct Coordinate {
  std::string key;  ///< Such as `size`, `algorithm.radix` or `platform.latency`.
  std::string text;
  bool is_json = false;  ///< Whether `text` is a number, a list or the like, and not a string.

  bool operator==(const Coordinate&) const = default;
};

using Coordinates = std::vector<Coordinate>;

/// Such as `variant=full size=1024`.
std::string to_string(const Coordinates& coordinates);

/// The value of each of its parameters.
Coordinates parameters_of(const Selection& selection);

/// What a critical path is made of. The parts add up to its length.
struct TimeSplit {
  Seconds latency;
  Seconds transfer;    ///< What its messages would take beyond latency if they met no other.
  Seconds contention;  ///< What they take beyond that.
  Seconds host;        ///< Overheads, reducing and copying.
  Seconds waiting;     ///< For a late arrival, or through noise.

  Seconds total() const { return latency + transfer + contention + host + waiting; }
};

inline constexpr std::array<std::pair<std::string_view, Seconds TimeSplit::*>, 5> time_parts{{
    {"latency", &TimeSplit::latency},
    {"transfer", &TimeSplit::transfer},
    {"contention", &TimeSplit::contention},
    {"host", &TimeSplit::host},
    {"waiting", &TimeSplit::waiting},
}};

struct LinkLoad {
  std::string name;
  Bytes bytes;
  double utilisation = 0;  ///< Of what it could have carried during the call.
};

/// Why a call took as long as it did.
struct Explanation {
  TimeSplit split;
  std::vector<LinkLoad> busiest_links;
  Seconds lower_bound;         ///< For any algorithm.
  std::string bound_resource;  ///< What sets `lower_bound`, such as "memory of host0".
};

/// How the times of repeated runs differ.
struct TimeSpread {
  int repeats = 0;
  Seconds minimum;
  Seconds maximum;
  Seconds mean;
  Seconds deviation;  ///< The sample's standard deviation.
};

/// `times` must not be empty.
TimeSpread compute_time_spread(std::span<const Seconds> times);
/// The position of the median, or of the lower of the two middle ones.
std::size_t median_position(std::span<const Seconds> times);

/// The kind of failure in which a call needs a link or a host that is down.
inline constexpr std::string_view network_failure = "network_failure";
/// A component of the chain ended the call in an error.
inline constexpr std::string_view call_failure = "call_failure";

/// The result of one point of a study.
struct Row {
  std::size_t index = 0;  ///< Its place in the whole study.
  Coordinates point;
  std::string variant;
  /// The kind of workload, such as `goal`. If it is set, `collective` and `size` mean nothing.
  std::string workload;
  Collective collective = Collective::barrier;
  CommunicatorKind communicator = CommunicatorKind::intra;
  std::string algorithm;
  Coordinates parameters;  ///< All of the algorithm's, swept or not.
  int ranks = 0;
  Bytes size;
  int calls = 1;  ///< In a row, all within `time`.
  /// Absent if the ranks are not placed in equal blocks, and in the results of older releases.
  std::optional<int> ranks_per_node;
  /// The scenario keys that make the call differ from a benchmark's, such as `counts arrivals`.
  std::string conditions;

  std::optional<Seconds> time;  ///< The median, if it was repeated. None if it did not run through.
  std::string approximation;    ///< How `time` was obtained, unless it is the exact model's.
  Count messages = 0;
  DispatchResult dispatch_result;
  std::vector<Seconds> call_ends;          ///< If the call was made several times in a row.
  std::vector<Seconds> communicator_ends;  ///< If several communicators made it side by side.
  std::optional<TimeSpread> spread;
  std::optional<Explanation> explanation;
  std::optional<WorkloadBreakdown> breakdown;

  Verdict verdict = Verdict::unchecked;
  std::string checks;     ///< Those that ran, such as `provenance and buffers`.
  std::string failure;    ///< The kind of failure: a FaultKind's name, or one of the two above.
  std::string reason;     ///< For any verdict but `passed`.
  std::string reproduce;  ///< For a failure, a shell command.

  /// The collective's name, or `workload`.
  std::string_view get_call_name() const {
    return workload.empty() ? name_of(collective) : "workload";
  }

  /// Gives it the verdict `failed`, and takes its time away.
  void fail(std::string_view kind, std::string why);
  void fail(const Failure& found) { fail(name_of(found.kind), to_string(found)); }
};

/// A point's row from those of its repeats: any that failed, or else the median.
Row summarise_repeats(std::vector<Row> repeats);

/// As nccl-tests define them.
struct Bandwidths {
  BytesPerSecond algorithm;
  BytesPerSecond bus;
};

/// Nothing without a time or data, or on an inter-communicator.
std::optional<Bandwidths> bandwidths_of(const Row& row);

/// One of `count` parts of a study, numbered from 1.
struct Shard {
  int number = 1;
  int count = 1;

  /// Assigns points in turn, each round starting one further on, so that a short inner sweep does
  /// not give one shard all the slow points.
  bool holds(std::size_t index) const {
    return static_cast<int>((index + index / count) % count) == number - 1;
  }
};

struct Results {
  std::string name;
  std::string backend;
  std::string scenario_file;
  std::string scenario_text;
  /// Equal for results that may be merged.
  std::string study;
  std::size_t points = 0;  ///< In all shards.
  Shard shard;
  /// How many points of the shard have no row, if the results come from an interrupted run.
  std::optional<std::size_t> unfinished_points;
  std::vector<Row> rows;
};

}  // namespace collsim
