#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "collsim/core/nodes.hpp"
#include "collsim/mpi/executor/engine.hpp"
#include "collsim/mpi/executor/tags.hpp"

namespace collsim::mpi {

class Communicator;

/// A non-blocking or persistent call. Destroying one that is in flight waits for it.
/// `test` and `wait` throw the Fault that ended the call, if one did.
class Request {
 public:
  /// A default one is done.
  Request() = default;
  Request(Request&& other) noexcept = default;
  Request& operator=(Request&& other) noexcept;
  ~Request();

  /// Starts a persistent call, on the data that its buffers now hold.
  void start();
  bool test();
  /// As `test`, but it moves nothing and throws nothing.
  bool has_ended() const;
  void wait();

  /// Has `replay` record the executions of a persistent call, if it can replay them. Call it before
  /// the first `start`, and `ScheduleReplay::end` and `ScheduleReplay::abort_recording` after the
  /// first execution.
  bool record_to(ScheduleReplay& replay, const Call& call);
  int first_tag() const { return operation_->first_tag(); }

 private:
  friend class Communicator;
  Request(Communicator& communicator, std::unique_ptr<Operation> operation)
      : communicator_{&communicator}, operation_{std::move(operation)} {}

  Communicator* communicator_ = nullptr;
  std::unique_ptr<Operation> operation_;
};

/// One rank's handle on a group, or a pair of groups, that runs our algorithms over MPI.
///
/// As in MPI, all ranks make its calls in one order, and one thread at a time does so. An erroneous
/// call throws CallError and touches nothing. It must outlive its requests, and a call's lists of
/// counts and types must outlive the call.
class Communicator {
 public:
  /// `nodes` is as for a NodeMap.
  Communicator(Engine& engine, const Wire& wire, const Membership& membership,
               const std::vector<int>& nodes);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  const Membership& membership() const { return membership_; }

  /// Has a chain serve all calls from now on, in place of their selections. Say so once, before
  /// any call. `switch_tree` may be null. Both must outlive this.
  void use_chain(const Chain& chain, const SwitchTree* switch_tree);
  /// Null unless the chain uses switches.
  const AggregationEndpoints* aggregators() const {
    return aggregators_ ? &*aggregators_ : nullptr;
  }
  /// Says that MPI_Finalize has begun.
  void begin_finalizing() { is_finalizing_ = true; }

  void call(const Selection& selection, const Call& call, Buffers buffers, Tally* tally = nullptr);
  [[nodiscard]] Request start(const Selection& selection, const Call& call, Buffers buffers,
                              Tally* tally = nullptr);
  /// False once `prepare` would reuse the tags of an earlier request. That is safe only if the two
  /// are never active together, or all ranks start them in the same order.
  bool has_unused_persistent_tags() const {
    return !persistent_tags_.has_wrapped && persistent_tags_.next != persistent_tags_.end;
  }
  /// A persistent request, not yet started.
  [[nodiscard]] Request prepare(const Selection& selection, const Call& call, Buffers buffers,
                                Tally* tally = nullptr);

 private:
  friend class Request;

  /// Allocates a range of the library's tags, `get_tags_per_call` at a time, and then wraps around.
  struct TagRange {
    int first = 0;
    int end = 0;
    int next = first;
    bool has_wrapped = false;

    int take();
  };

  Request new_request(const Selection& selection, const Call& call, Buffers buffers, Tally* tally);
  int take_tags();
  bool play_again(const Selection& selection, const Call& call, Buffers buffers, Tally* tally);
  bool can_replay(const Plan& plan) const;
  ScheduleReplay* start_recording(const Selection& selection, const Call& call);
  void set_context(Operation& operation, Mode mode);

  Engine& engine_;
  Wire wire_;
  Membership membership_;
  TagRange call_tags_;
  /// Persistent requests keep their tags, so they must not meet those of passing calls.
  TagRange persistent_tags_;
  // A map fills a cache as it is used, and another thread may be moving the background calls.
  NodeMap blocking_nodes_;
  NodeMap background_nodes_;
  const Chain* chain_ = nullptr;
  std::optional<AggregationEndpoints> aggregators_;
  CallSerializer serializer_;
  bool is_finalizing_ = false;
  Operation blocking_{wire_, membership_, blocking_nodes_};
  std::vector<ScheduleReplay> replays_;
  std::size_t recorded_replay_count_ = 0;
  std::mutex spares_mutex_;
  std::vector<std::unique_ptr<Operation>> spares_;
};

}  // namespace collsim::mpi
