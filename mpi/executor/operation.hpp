#pragma once

#include <atomic>
#include <exception>
#include <optional>
#include <vector>

#include "collsim/core/call/memory.hpp"
#include "collsim/core/chain/component_init_state.hpp"
#include "collsim/core/endpoint.hpp"
#include "collsim/core/registry/dispatch_log.hpp"
#include "collsim/mpi/executor/host.hpp"
#include "collsim/mpi/executor/hosted_aggregators.hpp"
#include "collsim/mpi/executor/schedule_replay.hpp"
#include "collsim/mpi/executor/switch_rank_table.hpp"
#include "collsim/platform/host_costs.hpp"

namespace collsim::mpi {

/// How a communicator's messages travel.
struct Wire {
  /// An intra-communicator for us alone, which returns errors. Its ranks are the endpoints.
  MPI_Comm comm = MPI_COMM_NULL;
  /// Charged under SMPI only.
  platform::HostCosts costs;
  /// Longer messages go in pieces, since MPI counts in an int.
  Bytes longest_piece = gibibytes(2) - kibibytes(4);
  /// If set, calls move no data: every piece is sent from and received into this.
  std::byte* phantom = nullptr;
  /// If set, aggregators are ranks of `comm` too. Otherwise their owner ranks host them.
  SwitchRankTable* switch_ranks = nullptr;
  /// Under SMPI only: the costs of messages within a node, and whether copies and reductions pass
  /// through their node's memory.
  std::optional<platform::HostCosts> inner_costs;
  bool limits_memory = false;
};

/// What the calls on a communicator share when its chain has state. They then take turns, so that
/// each begins with the same history on all ranks.
struct CallSerializer {
  ComponentInitState init_state;
  std::uint64_t started = 0;
  std::atomic<std::uint64_t> ended = 0;
};

/// What calls did on one rank.
struct Tally {
  Count sent = 0;
  Count received = 0;
  DispatchLog log;
  /// If not, a call that repeats an earlier one may go unlogged.
  bool logs_every_call = false;
};

/// One rank's part in a collective, carried out with point-to-point messages of bytes.
/// One object serves call after call, and allocates only when a call needs more than earlier ones.
class Operation final : public Endpoint {
 public:
  Operation(const Wire& wire, const Membership& membership, const NodeMap& nodes)
      : wire_{wire}, membership_{membership}, context_{.nodes = &nodes} {}

  /// Takes a call's arguments. Throws CallError, with the buffers untouched.
  void prepare(const Selection& selection, const Call& call, Buffers buffers, Tally* tally);
  /// Has a chain serve the calls that are prepared from now on. All of these may be null.
  void use_chain(const Chain* chain, const AggregationEndpoints* aggregators, bool is_finalizing);
  /// Says how the prepared call is made. With no succession it has a history of its own.
  void set_mode(Mode mode, CallSerializer* serializer);
  /// For an aggregator at its switch: takes an aggregation task in a call.
  void prepare_aggregation_task(const Plan& plan, AggregationTask aggregation_task, Tally* tally);
  const Plan& plan() const { return plan_; }
  /// Has `replay` record the steps of the prepared call.
  void record_to(ScheduleReplay& replay) { replay_ = &replay; }
  /// The call has `get_tags_per_call` tags from this one.
  void set_first_tag(int tag) { first_tag_ = tag; }
  int first_tag() const { return first_tag_; }
  bool uses(const Wire& wire, int first_tag) const {
    return &wire == &wire_ && first_tag == first_tag_;
  }

  /// Runs the prepared call up to its first wait, if it is its turn.
  void begin();
  /// Begins a call whose turn has come since, and says whether it did.
  bool take_turn();
  bool is_running() const { return is_running_; }
  /// Throws what ended the call, if it failed.
  void check() {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  /// Goes as far as it can without waiting, and says whether anything moved.
  bool poll();

  /// A message, or a piece of one, that MPI has in hand.
  struct Piece {
    MPI_Request request;
    Transfer* transfer;
    int bytes;
  };
  /// Calls `visit(piece)` for enough pieces that the call cannot go on before one of them is done.
  template <class Visitor>
  void for_each_obstacle(Visitor visit) {
    const CoroutineStack* last = nullptr;
    for (std::size_t i = first_awaited_; i < awaited_.size(); ++i) {
      Piece& piece = awaited_[i];
      const CoroutineStack* waiter = piece.transfer != nullptr ? piece.transfer->waiter : nullptr;
      if (waiter == nullptr || (waiter == last && !waiter->waits_for_any)) continue;
      last = waiter;
      visit(piece);
      if (forks_ == 0 && !waiter->waits_for_any && hosted_aggregators_.are_idle()) return;
    }
  }
  /// Goes on after MPI has finished one of the obstacles.
  void resume(Piece& piece, int error, const MPI_Status& status);

  Transfer& post(const TransferDescriptor& descriptor) override;
  void release(Transfer& transfer) override;
  void reduce(const Slice& left, const Slice& right, const Slice& result, Location where) override;
  void copy(const Slice& from, const Slice& to, Location where) override;
  BufferId allocate(Bytes size) override;
  bool has_real_payload() const override { return true; }
  std::byte* get_address(const Slice& slice) override;
  BufferId attach(std::byte* address, Bytes size) override;
  void spend(Seconds time) override;
  bool only_keeps_time() const override { return !has_payload() && replay_ == nullptr; }
  void charge_packing(Bytes size) override { charge_work(wire_.costs.copy_time(size), size, 1); }
  void launch(const AggregationTask& aggregation_task) override;
  ComponentInitState& init_state() override {
    return serializer_ != nullptr ? serializer_->init_state : init_state_;
  }
  void on_decision(const Decision& decision) override;
  void on_fork(BranchId /*parent*/, int /*branches*/) override;
  void on_join(BranchId /*parent*/, int /*branches*/) override { --forks_; }

 private:
  struct Message : Transfer {
    Count pieces_left = 0;
  };

  bool has_payload() const { return !is_simulated || wire_.phantom == nullptr; }
  bool is_aggregator(EndpointId id) const {
    return context_.aggregators != nullptr && id >= context_.aggregators->ranks();
  }
  std::byte* address_of(Message& message) const;
  Envelope envelope_of(const Message& message) const;
  void charge_work(Seconds time, Bytes size, double traffic_factor);
  const platform::HostCosts& get_message_costs(EndpointId peer) const;
  void post_piece(Message& message, std::byte* address, Count bytes);
  void retire(Piece& piece, int error, const MPI_Status& status);
  void run_until_blocked();
  void stop_running();
  void end();
  template <class Step>
  void guarded(Step step);
  void abandon();

  const Wire& wire_;
  Membership membership_;
  CallContext context_;
  Selection selection_;
  CutTable cuts_;
  Plan plan_;
  Memory memory_;
  Tally* tally_ = nullptr;
  ScheduleReplay* replay_ = nullptr;
  int first_tag_ = 0;
  int forks_ = 0;
  int phantom_buffers_ = 0;
  bool is_running_ = false;
  std::exception_ptr failure_;

  ComponentInitState init_state_;
  CallSerializer* serializer_ = nullptr;
  std::optional<std::uint64_t> awaited_turn_;
  HostedAggregators hosted_aggregators_;
  std::optional<AggregationTask> aggregation_task_;

  TransferPool<Message> messages_;
  // MPI moves every piece by itself, so we ask only about those that the algorithm waits for.
  std::vector<Piece> unawaited_;
  std::vector<Piece> awaited_;  ///< A finished one has no transfer.
  std::size_t first_awaited_ = 0;
};

}  // namespace collsim::mpi
