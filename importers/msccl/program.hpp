#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "collsim/core/endpoint.hpp"
#include "collsim/core/schedule/schedule.hpp"

namespace collsim::importers::msccl {

/// What a step's `type` does, in this order: receive, reduce with `source`, store, send.
struct StepType {
  std::string_view name;
  bool receives = false;
  bool reads_source = false;
  bool reads_target = false;
  bool writes_target = false;
  bool sends = false;
};

/// A `step` element. Its slices count in chunks, and `first_scratch` is the buffer `s`.
struct Step {
  StepType type;
  Slice source;
  Slice target;
  Count count = 0;
  std::optional<StepId> dependency;
  bool signals = false;
  int line = 0;
};

struct ThreadBlock {
  int send_peer = -1;
  int receive_peer = -1;
  int channel = 0;
  std::vector<Step> steps;
};

struct Gpu {
  Count scratch_chunk_count = 0;
  std::vector<ThreadBlock> thread_blocks;
  int line = 0;
};

/// An MSCCL or RCCL schedule whose indices are all in range.
struct Program {
  std::string path;
  Collective collective = Collective::allreduce;
  GpuProtocol protocol = GpuProtocol::simple;
  Count chunk_count = 1;  ///< In the larger of the input and the output.
  bool supports_in_place = false;
  bool supports_out_of_place = false;
  Rank root = 0;
  std::vector<Gpu> gpus;

  int get_gpu_count() const { return static_cast<int>(gpus.size()); }
  /// The chunks in one rank's block, or in the whole vector.
  Count get_block_chunk_count() const {
    return has_one_vector(collective) ? chunk_count : chunk_count / get_gpu_count();
  }
  /// Whether the input or the output holds only one rank's block.
  bool is_single_block(BufferId buffer) const {
    using enum Collective;
    return buffer == BufferId::input ? collective == allgather || collective == gather
                                     : collective == reduce_scatter_block || collective == scatter;
  }
  Count get_chunk_count(BufferId buffer) const {
    return is_single_block(buffer) ? get_block_chunk_count() : chunk_count;
  }
  /// How many sends a connection buffers before the next one blocks.
  std::size_t get_send_window() const { return protocol == GpuProtocol::simple ? 2 : 8; }
};

/// Throws an InputError that names the line.
Program parse_program(std::string_view text, const std::string& path);

/// Such as `ring.xml:12 (gpu 0, tb 1, step 3)`. With no step it is the `gpu` element.
/// It lasts as long as the process.
Location locate_step(const Program& program, int gpu, std::optional<StepId> step);

/// A deadlock, or a send and a receive that do not match.
std::optional<Fault> find_ordering_fault(const Program& program);
/// The program must have no ordering fault.
std::optional<Fault> find_race(const Program& program, bool is_in_place);

/// The buffers of its steps are the input, the output, `s`, and then one for its messages.
/// `scratch_sizes` counts in chunks.
Schedule lower_program(const Program& program);

}  // namespace collsim::importers::msccl
