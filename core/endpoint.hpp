#pragma once

#include <cstddef>
#include <exception>

#include "collsim/core/context.hpp"
#include "collsim/core/task.hpp"
#include "collsim/core/transfer.hpp"

namespace collsim {

class Comm;
class ComponentInitState;
struct Decision;
struct Invocation;
struct AggregationTask;

/// How a GPU kernel moves data. With `nvls`, the NVSwitch reduces and multicasts.
enum class GpuProtocol : std::uint8_t { none, ll, ll128, simple, nvls };

/// What the costs of a GPU kernel's messages depend on.
struct GpuKernel {
  GpuProtocol protocol = GpuProtocol::none;
  /// The thread blocks that move one message. If zero, they do not limit its rate.
  std::uint8_t thread_block_count = 0;
  /// The messages that a GPU sends at the same time.
  std::uint8_t concurrent_message_count = 1;
};

/// One participant's part in one call. An executor derives from it and carries out the verbs; the
/// scheduling of the coroutines is here, and so is the same on every backend.
class Endpoint {
 public:
  Endpoint() = default;
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  virtual ~Endpoint() = default;

  /// Starts a transfer, and calls `complete` on it then or later.
  virtual Transfer& post(const TransferDescriptor& descriptor) = 0;
  /// The algorithm has waited for a complete transfer, and its slice is free again.
  virtual void release(Transfer& transfer) = 0;
  /// The slices are of one length. The result may be either operand.
  virtual void reduce(const Slice& left, const Slice& right, const Slice& result,
                      Location where) = 0;
  /// The slices are of one length, and not the same.
  virtual void copy(const Slice& from, const Slice& to, Location where) = 0;
  /// A new buffer, which lasts until the call ends.
  virtual BufferId allocate(Bytes size) = 0;

  /// Whether slices have memory, which an imported algorithm may then access directly.
  virtual bool has_real_payload() const { return false; }
  virtual std::byte* get_address(const Slice& /*slice*/) { return nullptr; }
  /// As `allocate`, on memory that the algorithm owns.
  virtual BufferId attach(std::byte* /*address*/, Bytes size) { return allocate(size); }

  /// Keeps this endpoint busy in simulated time. On real MPI the work itself takes the time.
  virtual void spend(Seconds time) = 0;
  /// Waits while an adapter or a switch streams data. It takes time like `spend`, but is no host
  /// work.
  virtual void wait_for_wire(Seconds time) { spend(time); }
  virtual void charge_packing(Bytes size) = 0;
  /// Charges, in simulated time, for the first write to `size` bytes of newly mapped memory.
  virtual void charge_page_faults(Bytes /*size*/) {}
  /// The remaining steps of the call run in one GPU kernel. It changes only simulated time.
  /// Returns false, and launches nothing, if the simulated platform lacks the protocol's hardware.
  virtual bool launch_kernel(GpuKernel /*kernel*/) { return true; }
  /// Whether nothing looks at the data, so that many small copies may be charged as one.
  virtual bool only_keeps_time() const { return false; }
  /// Hands work to an aggregator of which this rank is the owner rank.
  virtual void launch(const AggregationTask& aggregation_task) = 0;
  /// Asked for only by a chain that has state.
  virtual ComponentInitState& init_state() = 0;

  /// Records a wildcard receive or a wait-any, whose outcome another run could change.
  void on_arbitrary_choice(Location where) const {
    if (context_->arbitrary_choice != nullptr) *context_->arbitrary_choice = where;
  }
  virtual void on_decision(const Decision& /*decision*/) {}
  virtual void on_fork(BranchId /*parent*/, int /*branches*/) {}
  virtual void on_join(BranchId /*parent*/, int /*branches*/) {}

  /// Drops any earlier task, and makes the one that `make_task()` returns ready. That may already
  /// use the endpoint. `context` must outlive the task.
  template <class MakeTask>
  void start(const CallContext& context, MakeTask make_task) {
    reset(context);
    task_ = make_task();
    task_.push_onto(main_);
    make_ready(main_);
  }

  /// Runs the algorithm until it has finished or must wait. Rethrows what it threw.
  void advance() {
    while (first_ready_ != nullptr) {
      current_ = std::exchange(first_ready_, first_ready_->next_ready);
      CoroutineStack& stack = *current_;
      while (stack.awaited == 0 && stack.top) stack.top.resume();
      if (failure_) [[unlikely]]
        rethrow_failure();
      if (!stack.top) finish(stack);
    }
  }

  void complete(Transfer& transfer) {
    transfer.is_complete = true;
    if (transfer.waiter != nullptr && transfer.waiter->awaited > 0) count_down(*transfer.waiter);
  }

  /// Throws a Fault if the context has a StepLimiter, and this step exceeds its limit.
  void count_step(Location where) {
    if (context_->step_limiter != nullptr) [[unlikely]]
      count_limited_step(where);
  }
  void reset_step_count() { step_count_ = 0; }

  bool can_advance() const { return first_ready_ != nullptr; }
  bool is_finished() const { return !main_.top; }
  /// The coroutine that is likely to run next, for prefetching.
  const void* top_frame() const { return main_.top.address(); }
  /// The call runs to its end, but its result is void, and the program must be told.
  void end_in_error() { has_ended_in_error_ = true; }
  bool has_ended_in_error() const { return has_ended_in_error_; }
  /// Serves the nested calls of the current task in place of `auto`. A chain takes precedence.
  using Dispatcher = Task (*)(Comm, Invocation);
  void set_dispatcher(Dispatcher function) { dispatcher_ = function; }
  Dispatcher dispatcher() const { return dispatcher_; }
  const CallContext& context() const { return *context_; }
  CoroutineStack& current_stack() const { return *current_; }

  /// Starts `task` on `stack`, as a branch that the current stack waits for.
  void spawn(const Task& task, CoroutineStack& stack, BranchId branch_id);
  /// The same, but nothing waits for it.
  void spawn_apart(const Task& task, CoroutineStack& stack, BranchId branch_id);
  /// Stops `stack` for good, and has `advance` throw.
  void fail(CoroutineStack& stack, std::exception_ptr failure) noexcept;

 private:
  void make_ready(CoroutineStack& stack) {
    stack.next_ready = nullptr;
    (first_ready_ == nullptr ? first_ready_ : last_ready_->next_ready) = &stack;
    last_ready_ = &stack;
  }
  void count_down(CoroutineStack& stack) {
    if (--stack.awaited == 0) make_ready(stack);
  }
  void count_limited_step(Location where);
  void reset(const CallContext& context);
  void finish(CoroutineStack& stack);
  [[noreturn]] void rethrow_failure();

  CoroutineStack main_;
  CoroutineStack* current_ = &main_;
  CoroutineStack* first_ready_ = nullptr;
  CoroutineStack* last_ready_ = nullptr;
  std::exception_ptr failure_;
  const CallContext* context_ = nullptr;
  Dispatcher dispatcher_ = nullptr;
  Task task_;
  std::uint32_t step_count_ = 0;  ///< Of the current call; saturates.
  bool has_ended_in_error_ = false;
};

}  // namespace collsim
