#include "collsim/core/schedule/interpreter.hpp"

#include "collsim/core/tagged_envelope.hpp"

namespace collsim {
namespace {

/// Carries out a rank's steps with an endpoint's operations. Each thread is a coroutine stack.
class EndpointBackend {
 public:
  EndpointBackend(const Comm& comm, const RankSchedule& schedule, const ScheduleBinding& binding)
      : comm_{comm},
        endpoint_{comm.endpoint()},
        schedule_{schedule},
        binding_{binding},
        threads_(schedule.threads.size()),
        requests_(schedule.request_count),
        // Where no bytes are moved or checked, the copy would only add time.
        buffers_sends_{endpoint_.context().checked_calls != nullptr ||
                       (endpoint_.has_real_payload() && !endpoint_.only_keeps_time())} {}

  void spawn_threads() {
    const BranchId branch_id = endpoint_.current_stack().branch_id;
    for (std::uint32_t index = 0; index < threads_.size(); ++index) {
      threads_[index].task = run_thread(index);
      endpoint_.spawn(threads_[index].task, threads_[index].stack, branch_id);
    }
  }

  Task run_thread(std::uint32_t index) {
    while (true) {
      running_thread_ = &threads_[index];
      const bool is_finished =
          advance_thread(schedule_.threads[index], threads_[index].next_index, *this);
      wake_dependents(threads_[index]);
      if (is_finished) co_return;
      co_await std::suspend_always{};
    }
  }

  bool try_pass(StepId dependency) {
    Thread& producer = threads_[dependency.thread];
    if (producer.next_index > dependency.index) return true;
    producer.dependents.push_back(running_thread_);
    running_thread_->awaited_index = dependency.index;
    block_on(running_thread_->signal);
    return false;
  }

  void start_transfer(const ScheduleStep& step) {
    const bool is_send = step.kind == ScheduleStep::Kind::send;
    Slice payload = bind_slice(step.get_payload());
    if (is_send && buffers_sends_ && !step.target.empty()) {
      copy(step);
      payload = bind_slice(step.target);
    }
    OpenRequest& request = requests_[step.request];
    request.slice = payload;
    request.envelope = {.tag = static_cast<int>(step.channel), .size = payload.bytes()};
    endpoint_.count_step(step.where);
    request.transfer =
        &endpoint_.post({.slice = payload,
                         .where = step.where,
                         .envelope = step.channel != 0 ? &request.envelope : nullptr,
                         .peer = comm_.membership().remote[step.peer],
                         .branch_id = endpoint_.current_stack().branch_id,
                         .direction = is_send ? Direction::send : Direction::receive});
  }

  bool try_wait(const ScheduleStep& step) {
    OpenRequest& request = requests_[step.request];
    if (request.transfer == nullptr) return true;
    if (!request.transfer->is_complete) {
      block_on(*request.transfer);
      return false;
    }
    // A tagged receive may have been cut to its message, but observers know it as posted.
    request.transfer->slice = request.slice;
    endpoint_.release(*std::exchange(request.transfer, nullptr));
    return true;
  }

  void reduce(const ScheduleStep& step) const {
    comm_.reduce(bind_slice(step.source), bind_slice(step.right_operand), bind_slice(step.target),
                 step.where);
  }
  void copy(const ScheduleStep& step) const {
    comm_.copy(bind_slice(step.source), bind_slice(step.target), step.where);
  }
  void compute(Seconds duration) const { endpoint_.spend(duration); }

 private:
  struct Thread {
    Task task;
    CoroutineStack stack;
    std::uint32_t next_index = 0;
    std::uint32_t awaited_index = 0;
    Transfer signal;  ///< Completed when the step that it depends on has been taken.
    std::vector<Thread*> dependents;
  };
  struct OpenRequest {
    Transfer* transfer = nullptr;
    Slice slice;
    TaggedEnvelope envelope;
  };

  void block_on(Transfer& transfer) const {
    transfer.waiter = &endpoint_.current_stack();
    ++transfer.waiter->awaited;
  }

  void wake_dependents(Thread& producer) const {
    std::erase_if(producer.dependents, [&](Thread* dependent) {
      if (producer.next_index <= dependent->awaited_index) return false;
      endpoint_.complete(dependent->signal);
      return true;
    });
  }

  Slice bind_slice(const Slice& slice) const {
    if (binding_.buffers.empty()) return slice;
    return binding_.buffers[std::to_underlying(slice.buffer)].part(
        slice.offset * binding_.chunk_length, slice.length * binding_.chunk_length);
  }

  const Comm& comm_;
  Endpoint& endpoint_;
  const RankSchedule& schedule_;
  const ScheduleBinding& binding_;
  std::vector<Thread> threads_;
  std::vector<OpenRequest> requests_;
  Thread* running_thread_ = nullptr;
  bool buffers_sends_;
};

}  // namespace

Task run_schedule(Comm comm, const RankSchedule* schedule, ScheduleBinding binding) {
  if (binding.buffers.empty()) {
    for (const Bytes size : schedule->scratch_sizes) comm.scratch(Slice{}, size.value);
  }
  EndpointBackend backend{comm, *schedule, binding};
  if (schedule->threads.size() == 1) {
    co_await backend.run_thread(0);
  } else if (!schedule->threads.empty()) {
    // A fork with no branches: the threads share this branch's messages, and may share its data.
    const BranchId branch_id = comm.endpoint().current_stack().branch_id;
    comm.endpoint().on_fork(branch_id, 0);
    backend.spawn_threads();
    co_await std::suspend_always{};
    comm.endpoint().on_join(branch_id, 0);
  }
}

}  // namespace collsim
