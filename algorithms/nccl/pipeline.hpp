#pragma once

#include <list>
#include <span>

#include "collsim/algorithms/nccl/channel.hpp"
#include "collsim/algorithms/nccl/segmented_slice.hpp"

namespace collsim::algorithms::nccl {

/// A software pipeline: a list of steps that one endpoint applies to each segment in turn. Receives
/// are posted ahead, so no other step may use their targets before them. Empty segments are
/// skipped.
class Pipeline {
 public:
  static constexpr int default_send_window = 2;

  Pipeline(Comm comm, int segment_count) : comm_{comm}, segment_count_{segment_count} {}

  /// Returns a new buffer with the segments of `like`.
  SegmentedSlice allocate(const SegmentedSlice& like) const {
    return like.apply_to(comm_.scratch(like.get_whole()));
  }

  /// At most `window` segments are in flight. The peer may be `nobody`.
  void add_send(const SegmentedSlice& data, Rank peer, int window = default_send_window);
  /// Messages from one peer match in order. So if several steps receive from it, each must give the
  /// lag at which the peer sends.
  void add_receive(const SegmentedSlice& data, Rank peer, int peer_lag = 0);
  /// Receives an operand from each peer, and reduces them and `own` into `sum`. Returns the slice
  /// with the result, which is `own` if there are no peers.
  SegmentedSlice add_reduction(const SegmentedSlice& own, std::span<const Rank> peers,
                               const SegmentedSlice& sum);
  /// Receives `data` from the parent, and sends it to the children.
  void add_bcast(const SegmentedSlice& data, const TreeLinks& links,
                 int window = default_send_window);
  /// Makes the later steps run `segment_count` segments behind the earlier ones, which thus do not
  /// stall while a segment is on its way to another endpoint and back.
  void add_lag(int segment_count) { lag_ += segment_count; }
  int get_lag() const { return lag_; }

  Task run();

 private:
  struct Step {
    enum class Kind : std::uint8_t { send, receive, reduce };

    Step(const Comm& comm, Kind step_kind, int step_lag, const SegmentedSlice& step_data)
        : kind{step_kind}, lag{step_lag}, data{step_data}, requests{comm.endpoint()} {}

    Kind kind;
    int lag;
    Rank peer = nobody;
    int window = 0;
    int peer_lag = 0;
    /// A reduction writes `left op right` into it.
    SegmentedSlice data;
    SegmentedSlice left;
    SegmentedSlice right;
    Requests requests;
  };

  /// Those that the peers send in the iterations before `end`.
  void post_receives(int end);

  Comm comm_;
  int segment_count_;
  int lag_ = 0;
  int posted_iteration_count_ = 0;
  std::list<Step> steps_;
};

}  // namespace collsim::algorithms::nccl
