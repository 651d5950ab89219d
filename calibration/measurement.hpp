#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "collsim/core/registry/selection.hpp"

namespace collsim::calibration {

inline constexpr int max_measured_ranks = 65536;

enum class Pattern : std::uint8_t {
  ping_pong,  ///< The time is that of one way.
  stream,     ///< The time is that from one of a pair's messages to its next.
  collective,
};

struct Layout {
  int ranks = 0;  ///< Zero if unknown.
  /// In a ping-pong or a stream between two nodes, this is the number of pairs.
  int ranks_per_node = 1;

  int nodes() const { return (ranks - 1) / ranks_per_node + 1; }
  bool is_one_node() const { return ranks <= ranks_per_node; }
  auto operator<=>(const Layout&) const = default;
};

/// One timing from a real machine.
struct Measurement {
  Pattern pattern = Pattern::collective;
  /// For a collective. It is `auto` where the library chose.
  Selection selection;
  /// The MPI that ran it, such as `openmpi-4.1.5`, if the file says. For nccl-tests it is `nccl`,
  /// or `nccl-2.21.5`.
  std::string library;
  /// False where a benchmark ran its own algorithm over the library's point-to-point calls.
  bool is_library_version = true;
  bool on_gpu = false;    ///< Whether the buffers were in device memory.
  std::string gpu_model;  ///< In lower case, if the file says.
  /// The calls that nccl-tests made back to back for the time, or zero if unknown.
  int iteration_count = 0;
  Layout layout;
  Bytes size;  ///< As a scenario counts it.
  Seconds time;
  /// Whether it is the slowest rank's own time in a loop with a barrier before each call.
  bool follows_barrier = false;
  std::string file;
  std::size_t line = 0;  ///< In results, the row's index, from 1.

  /// `ping-pong`, `stream` or the collective's name.
  std::string_view benchmark() const;
  std::string algorithm() const;
};

struct Measurements {
  std::vector<Measurement> rows;
  /// How many rows cannot be used, for each reason.
  std::map<std::string, int> left_out;
  /// What was assumed or ignored in reading the others.
  std::set<std::string> notes;

  /// Throws an InputError if a number is out of range.
  void add(Measurement row);
};

/// Reads OSU, IMB and nccl-tests logs, CSV files of timings and collsim's results. Throws an
/// InputError that names the file and the line if a file is malformed and has no usable table, or
/// if no file has a usable row. `layout` and `collective` stand in for what a file does not say.
Measurements read_measurements(std::span<const std::string> paths, Layout layout,
                               std::optional<Collective> collective = {});

/// A line for each reason and each note.
std::string left_out_text(const Measurements& measurements);

std::string lower_case(std::string_view text);

}  // namespace collsim::calibration
