#include <deque>

#include "collsim/workloads/replay/handlers.hpp"

namespace collsim::workloads {
namespace {

class ComputeHandler final : public OperationHandler {
 public:
  explicit ComputeHandler(Scheduler& scheduler)
      : scheduler_{scheduler}, streams_(scheduler.get_processes().size()) {}

  void start_operation(OpenOperation& open) override {
    Stream& stream = get_stream(open);
    const Seconds start = std::max(stream.free_at, scheduler_.get_processes()[open.process].clock);
    const bool has_queue = stream.last_waiting != no_operation;
    if (!has_queue && start <= scheduler_.now()) return run_computation(open);
    if (next_waiting_.size() <= open.index) next_waiting_.resize(open.index + 1);
    if (has_queue) {
      next_waiting_[stream.last_waiting] = open.index;
    } else {
      scheduler_.schedule_event(start, OperationKind::compute, open.index);
    }
    stream.last_waiting = open.index;
  }

  void handle_event(std::uint32_t index) override {
    OpenOperation& open = scheduler_.get_operation(index);
    run_computation(open);
    Stream& stream = get_stream(open);
    if (stream.last_waiting == index) {
      stream.last_waiting = no_operation;
    } else {
      scheduler_.schedule_event(stream.free_at, OperationKind::compute, next_waiting_[index]);
    }
  }

 private:
  struct Stream {
    Seconds free_at;
    Seconds ideal_free_at;
    OperationIndex last_waiting = no_operation;
  };

  Stream& get_stream(const OpenOperation& open) {
    std::vector<Stream>& streams = streams_[open.process];
    if (streams.size() <= open.operation.stream) streams.resize(open.operation.stream + 1);
    return streams[open.operation.stream];
  }

  void run_computation(OpenOperation& open) {
    Stream& stream = get_stream(open);
    stream.free_at = scheduler_.start_computation(open, stream.ideal_free_at);
    scheduler_.mark_started(open);
  }

  Scheduler& scheduler_;
  std::vector<std::vector<Stream>> streams_;  ///< By process.
  std::vector<OperationIndex> next_waiting_;  ///< By operation: the next in its stream's queue.
};

/// Every MPI library buffers short sends, and programs rely on it. On a platform with no eager
/// limit, a send below this size finishes at once, and its transfer starts when it is matched.
constexpr Bytes detached_send_limit = kibibytes(64);

class TransferHandler final : public OperationHandler, private sim::MessageHandler {
 public:
  TransferHandler(Scheduler& scheduler, MessageMatcher& matcher, const platform::HostCosts& costs)
      : scheduler_{scheduler},
        matcher_{matcher},
        job_{scheduler.get_executor().add_job(static_cast<int>(scheduler.get_processes().size()))},
        has_eager_limit_{costs.eager_limit.has_value()} {
    job_.message_handler = this;
    for (EndpointId id = 0; id < job_.ranks; ++id)
      job_.endpoints[id].bind_process(scheduler.get_processes()[id]);
  }

  void start_operation(OpenOperation& open) override {
    const bool is_send = open.operation.kind == OperationKind::send;
    posted_ = create_envelope(open, scheduler_);
    const TransferDescriptor descriptor{
        .slice = {.length = posted_.size.value},
        .peer = is_send ? posted_.key.receiver : std::max(posted_.key.source, 0),
        .direction = is_send ? Direction::send : Direction::receive};
    sim::Message& message =
        scheduler_.get_executor().post_transfer(job_.endpoints[open.process], descriptor);
    if (is_send && message.is_complete) scheduler_.get_executor().release_transfer(message);
    if (is_send && posted_.operation == no_operation) finish_after_host_work(open.index);
    scheduler_.mark_started(open);
  }

  void handle_event(std::uint32_t /*value*/) override {
    sim::Message& message = *completed_.front();
    completed_.pop_front();
    const OperationIndex index = message.note;
    scheduler_.get_executor().release_transfer(message);
    if (index != no_operation) finish_after_host_work(index);
  }

 private:
  void finish_after_host_work(OperationIndex index) {
    const OpenOperation& open = scheduler_.get_operation(index);
    scheduler_.finish_at(open, scheduler_.get_processes()[open.process].clock);
  }

  bool finishes_unmatched(const sim::Message& send) {
    const SendMode mode = scheduler_.get_operation(posted_.operation).operation.send_mode;
    if (mode != SendMode::standard) return mode == SendMode::buffered;
    return send.is_buffered || (!has_eager_limit_ && posted_.size < detached_send_limit);
  }

  sim::Message* match_message(sim::Message& message) override {
    const bool is_send = message.direction == Direction::send;
    if (is_send && finishes_unmatched(message)) posted_.operation = no_operation;
    posted_.message = &message;
    message.note = posted_.operation;
    const auto other = is_send ? matcher_.match_send(posted_) : matcher_.match_receive(posted_);
    if (!other) return nullptr;
    const Envelope& send = is_send ? posted_ : *other;
    const Envelope& receive = is_send ? *other : posted_;
    receive.message->peer = send.key.source;
    receive.message->slice = send.message->slice;
    link_causes(send, receive, send.message->is_buffered && !send.message->has_arrived, scheduler_);
    // A synchronous send that is eager waits for nothing but this match.
    if (send.message->is_buffered && send.operation != no_operation)
      finish_after_host_work(send.operation);
    return other->message;
  }

  void on_complete(sim::Message& message) override {
    completed_.push_back(&message);
    scheduler_.schedule_event({}, OperationKind::send, 0);
  }

  Scheduler& scheduler_;
  MessageMatcher& matcher_;
  sim::Job& job_;
  bool has_eager_limit_;
  Envelope posted_;  ///< Of the transfer that is being posted.
  std::deque<sim::Message*> completed_;
};

}  // namespace

std::unique_ptr<OperationHandler> create_compute_handler(Scheduler& scheduler) {
  return std::make_unique<ComputeHandler>(scheduler);
}

std::unique_ptr<OperationHandler> create_transfer_handler(Scheduler& scheduler,
                                                          MessageMatcher& matcher,
                                                          const platform::HostCosts& costs) {
  return std::make_unique<TransferHandler>(scheduler, matcher, costs);
}

}  // namespace collsim::workloads
