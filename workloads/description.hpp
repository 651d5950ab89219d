#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "collsim/core/collective.hpp"
#include "collsim/core/topology/pattern.hpp"
#include "collsim/support/units.hpp"

// A workload as a scenario states it, before any trace is opened.
namespace collsim::workloads {

enum class TraceFormat : std::uint8_t { collsim, chakra, goal, simgrid };

inline constexpr auto trace_format_names =
    std::to_array<std::string_view>({"collsim", "chakra", "goal", "simgrid"});

/// Chakra's process groups: the global ranks of each `pg_name`.
using ProcessGroups = std::map<std::string, std::vector<Rank>>;

struct TraceSource {
  TraceFormat format = TraceFormat::collsim;
  std::string path;
  ProcessGroups groups;
  /// For computation that the trace gives as flops and bytes instead of as a time.
  std::optional<double> flops_per_second;
  std::optional<BytesPerSecond> memory_bandwidth;

  bool operator==(const TraceSource&) const = default;
};

struct ComputeStep {
  Seconds duration;

  bool operator==(const ComputeStep&) const = default;
};

struct CollectiveStep {
  Collective collective = Collective::barrier;
  Count count = 0;
  Rank root = 0;
  std::string datatype;
  std::string op;  ///< Empty unless it is a reduction.
  /// The ranks are partitioned into communicators of this size; zero means one of all ranks.
  int group_size = 0;
  int group_stride = 1;
  bool is_overlapped = false;
  TopologyPattern neighbors;  ///< Of each communicator, in a neighbourhood collective.

  bool operator==(const CollectiveStep&) const = default;
};

/// An exchange with both neighbours in each dimension of a periodic Cartesian grid.
struct HaloStep {
  Bytes size;
  int dimension_count = 3;
  std::vector<int> grid;  ///< If empty, the most balanced grid of `dimension_count` dimensions.
  bool is_overlapped = false;

  bool operator==(const HaloStep&) const = default;
};

/// Waits for all overlapped steps.
struct WaitStep {
  bool operator==(const WaitStep&) const = default;
};

using Step = std::variant<ComputeStep, CollectiveStep, HaloStep, WaitStep>;

struct StepList {
  Count repeat_count = 1;
  std::vector<Step> steps;

  bool operator==(const StepList&) const = default;
};

/// One training step of a transformer in 16-bit precision.
struct Transformer {
  int layers = 0;
  int hidden = 0;
  int feed_forward = 0;
  int sequence = 0;
  int global_batch = 0;
  int micro_batch = 1;
  int tensor_parallel = 1;
  int pipeline_parallel = 1;
  int data_parallel = 0;  ///< Zero means the ranks that the other two leave.
  int expert_parallel = 1;
  int experts = 1;
  int experts_per_token = 1;
  bool is_fully_sharded = false;
  bool overlaps_gradients = true;
  bool recomputes_activations = false;
  double efficiency = 0.5;
  double peak_flops_per_second = 0;
  std::optional<Bytes> device_memory;

  bool operator==(const Transformer&) const = default;
};

struct JobDescription {
  std::variant<StepList, TraceSource, Transformer> source;
  int rank_count = 0;

  bool operator==(const JobDescription&) const = default;
};

/// A rank whose computation takes `factor` times as long.
struct Straggler {
  Rank rank = 0;
  double factor = 1;
};

struct Description {
  /// They run side by side, on consecutive ranks.
  std::vector<JobDescription> jobs;
  double compute_scale = 1;
  std::optional<Straggler> straggler;
  /// Whether each distinct collective is simulated once, and its time reused.
  bool reuses_call_times = false;
};

/// Such as `steps` or `goal+transformer`.
std::string get_workload_name(const Description& description);

/// The file of each rank of a `collsim` or `chakra` trace. For `simgrid`, the files that its index
/// lists, and for `goal` the one file. Throws InputError if there is none, or one is missing.
std::vector<std::string> list_trace_files(const TraceSource& trace);

/// Reads no more of the trace than it must. Throws InputError.
int count_trace_ranks(const TraceSource& trace);

}  // namespace collsim::workloads
