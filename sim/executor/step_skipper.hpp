#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "collsim/core/repeated_steps.hpp"
#include "collsim/support/mix.hpp"
#include "collsim/support/units.hpp"

namespace collsim::sim {

class SimulatedEndpoint;

/// Steps of one loop that were not run.
struct SkippedSteps {
  Seconds decided_at;  ///< Whatever ends after this time is late by `duration`.
  Seconds duration;
  Count message_count = 0;
  /// Otherwise `duration` is from the mean time of a step.
  bool is_exact = true;
};

/// Skips most of a loop of `repeated_steps` or `pipeline_steps` once it is in a steady state.
///
/// If all ranks are in the loop, keep their peers and sizes, and took the same time for the last
/// window of steps, then the state at the window's end is that at its start, shifted in time. So
/// every later window takes that time too. The simulation goes on from the same state with the
/// loop's last steps, and the caller adds the skipped time to its results.
class StepSkipper final : public StepListener {
 public:
  explicit StepSkipper(int rank_count) : rank_count_{rank_count} {}

  /// The executor calls these two.
  void on_resume(const SimulatedEndpoint& endpoint) { endpoint_ = &endpoint; }
  void on_send(int rank, int peer, Bytes size) {
    if (ranks_.empty()) return;
    StepSignature& signature = ranks_[rank].signature;
    signature.peers += static_cast<std::uint32_t>(mix(1, peer));
    signature.sizes += static_cast<std::uint32_t>(mix(2, size.value));
    ++signature.message_count;
  }

  const std::vector<SkippedSteps>& get_skipped_steps() const { return skipped_steps_; }

 private:
  /// Hashes of what a rank sent in one step.
  struct StepSignature {
    std::uint32_t peers = 0;
    std::uint32_t sizes = 0;
    Count message_count = 0;
  };

  struct RankState {
    int loop_id = no_loop;  ///< Of the loop that it entered last.
    std::size_t window_index = 0;
    Seconds window_start;
    StepSignature signature;
    /// By parity, since some loops alternate between two peers.
    std::array<StepSignature, 2> earlier_signatures;
  };

  /// What the ranks that have finished a window of steps measured.
  struct Window {
    int rank_count = 0;
    Seconds min_duration;
    Seconds max_duration;
    Seconds mean_duration;
    Seconds latest_end;
    Count message_count = 0;
  };

  /// The nth long loop of every rank.
  struct Loop {
    Count length = 0;
    bool is_skippable = true;
    bool has_constant_sizes = true;
    Count max_index = 0;
    std::vector<Window> windows;
    Count jump_from = -1;
    Count jump_to = 0;
  };

  int on_loop_start(Count length) override;
  Count on_step_end(int loop_id, Count index) override;

  static void compare_signatures(Loop& loop, RankState& rank, Count index);
  void close_window(Loop& loop, RankState& rank);
  /// The time of the window's steps, if the later ones can be expected to take as long.
  std::optional<Seconds> estimate_steady_duration(const Loop& loop, std::size_t window_index) const;
  void try_skipping(Loop& loop, std::size_t window_index);

  int rank_count_;
  const SimulatedEndpoint* endpoint_ = nullptr;
  std::vector<RankState> ranks_;
  std::deque<Loop> loops_;
  std::vector<SkippedSteps> skipped_steps_;
};

}  // namespace collsim::sim
