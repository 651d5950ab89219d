#include "collsim/sim/analysis/schedule_recorder.hpp"

#include <map>

#include <fmt/core.h>

#include "collsim/core/tagged_envelope.hpp"
#include "collsim/sim/executor/executor.hpp"
#include "collsim/sim/executor/simulate.hpp"
#include "collsim/support/error.hpp"

namespace collsim::sim {
namespace {

class ScheduleRecorder final : public Observer {
 public:
  ScheduleRecorder(Recording& recording, Count max_step_count)
      : recording_{recording}, max_step_count_{max_step_count} {}

  void on_post(EndpointId rank, Message& message) override {
    recording_.has_control_messages |= message.is_control;
    const bool is_send = message.direction == Direction::send;
    ScheduleStep step{.kind = is_send ? Kind::send : Kind::receive,
                      .peer = message.peer,
                      .channel = get_channel(message),
                      .request = get_rank(rank).request_count++,
                      .where = message.where};
    (is_send ? step.source : step.target) = message.slice;
    message.note = static_cast<std::uint32_t>(transfers_.size());
    transfers_.push_back(
        {append_step(rank, message.branch_id, step), get_branch(rank, message.branch_id).round});
  }

  void on_deliver(const Message& send, const Message& receive) override {
    TransferRecord& sent = transfers_[send.note];
    TransferRecord& received = transfers_[receive.note];
    // A wildcard receive, or one that is longer than its message, is recorded as it was matched.
    ScheduleStep& step = get_rank(send.peer).threads[received.id.thread][received.id.index];
    step.peer = receive.peer;
    step.channel = get_rank(receive.peer).get_step(sent.id).channel;
    step.target = receive.slice;
    received.round = sent.round;
    recording_.messages.push_back({receive.peer, send.peer, sent.id, received.id, sent.round});
  }

  void on_release(EndpointId rank, const Message& message) override {
    const TransferRecord& transfer = transfers_[message.note];
    const BranchId branch_id = message.owner->current_stack().branch_id;
    append_step(rank, branch_id,
                {.kind = Kind::wait,
                 .request = get_rank(rank).get_step(transfer.id).request,
                 .where = message.where});
    Count& round = get_branch(rank, branch_id).round;
    round = std::max(round, transfer.round + 1);
  }

  void on_reduce(const Step& step, const Slice& left, const Slice& right,
                 const Slice& result) override {
    append_step(step.rank, step.branch_id,
                {.kind = Kind::reduce,
                 .source = left,
                 .right_operand = right,
                 .target = result,
                 .where = step.where});
  }

  void on_copy(const Step& step, const Slice& from, const Slice& to) override {
    append_step(step.rank, step.branch_id,
                {.kind = Kind::copy, .source = from, .target = to, .where = step.where});
  }

  void on_allocate(EndpointId rank, BufferId /*buffer*/, Bytes size) override {
    count_step();
    get_rank(rank).scratch_sizes.push_back(size);
  }

  void on_decision(const Step& /*step*/, const Decision& /*decision*/) override { count_step(); }

  void on_fork(EndpointId rank, BranchId parent, int branches) override {
    for (int branch = 0; branch < branches; ++branch) {
      order_branches(rank, parent, static_cast<BranchId>(make_branch_id(parent, branch)));
    }
  }

  void on_join(EndpointId rank, BranchId parent, int branches) override {
    for (int branch = 0; branch < branches; ++branch) {
      order_branches(rank, static_cast<BranchId>(make_branch_id(parent, branch)), parent);
    }
  }

 private:
  using Kind = ScheduleStep::Kind;

  struct BranchRecord {
    std::uint32_t thread;
    Count round = 0;
  };
  struct TransferRecord {
    StepId id;
    Count round;
  };

  /// The aggregators of a chain follow the ranks.
  RankSchedule& get_rank(EndpointId rank) {
    if (rank >= std::ssize(recording_.schedule)) recording_.schedule.resize(rank + 1);
    return recording_.schedule[rank];
  }

  BranchRecord& get_branch(EndpointId rank, BranchId branch_id) {
    auto& threads = get_rank(rank).threads;
    const auto [entry, is_new] =
        branches_.try_emplace({rank, branch_id}, static_cast<std::uint32_t>(threads.size()));
    if (is_new) threads.emplace_back();
    return entry->second;
  }

  std::uint32_t get_channel(const Message& message) {
    const TaggedEnvelope* envelope = message.envelope;
    const ChannelKey key{message.branch_id, envelope != nullptr ? envelope->context : 0,
                         envelope != nullptr && !envelope->has_any_tag ? envelope->tag : 0};
    return channels_.try_emplace(key, channels_.size()).first->second;
  }

  void count_step() {
    if (++step_count_ <= max_step_count_) return;
    throw InputError{
        fmt::format("the schedule has more than the limit of {} steps", max_step_count_)};
  }

  StepId append_step(EndpointId rank, BranchId branch_id, const ScheduleStep& step) {
    count_step();
    const std::uint32_t thread = get_branch(rank, branch_id).thread;
    std::vector<ScheduleStep>& steps = get_rank(rank).threads[thread];
    steps.push_back(step);
    return {thread, static_cast<std::uint32_t>(steps.size() - 1)};
  }

  void order_branches(EndpointId rank, BranchId earlier, BranchId later) {
    append_step(rank, later, {.dependency = append_step(rank, earlier, {})});
    Count& round = get_branch(rank, later).round;
    round = std::max(round, get_branch(rank, earlier).round);
  }

  using ChannelKey = std::tuple<BranchId, std::uint32_t, int>;

  Recording& recording_;
  Count max_step_count_;
  Count step_count_ = 0;
  std::map<std::pair<EndpointId, BranchId>, BranchRecord> branches_;
  std::map<ChannelKey, std::uint32_t> channels_{{{}, 0}};
  std::vector<TransferRecord> transfers_;
};

}  // namespace

Recording record_schedule(const CollectiveSpec& spec, Count max_step_count) {
  Recording recording{Schedule(spec.ranks())};
  ScheduleRecorder recorder{recording, max_step_count};
  const std::vector<platform::NodeId> hosts(spec.ranks());
  try {
    simulate(spec, {.hosts = hosts}, &recorder);
  } catch (const Fault& fault) {
    recording.fault = fault;
  }
  return recording;
}

}  // namespace collsim::sim
