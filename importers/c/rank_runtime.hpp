#pragma once

#include <exception>
#include <optional>
#include <span>

#include "collsim/importers/c/call_arguments.hpp"
#include "collsim/importers/c/element_tracker.hpp"
#include "collsim/importers/c/messenger.hpp"
#include "collsim/importers/c/real_storage.hpp"

namespace collsim::importers {

class RankRuntime;

/// The rank whose fiber is running on this thread, or null.
[[gnu::tls_model("initial-exec")]] inline thread_local RankRuntime* running_rank = nullptr;

/// One rank's execution of a C algorithm in one call.
class RankRuntime {
 public:
  RankRuntime(const CAlgorithm& algorithm, const Comm& comm, const Invocation& call,
              const ParameterValues& values);

  /// Runs the algorithm until it must wait or has returned, and says whether it must wait.
  /// Rethrows what ended it.
  bool resume();

  /// Runs `action` for the algorithm's code at `return_address`. If it throws, this never returns:
  /// an exception cannot pass through C frames, so the fiber is abandoned.
  template <class Action>
  void serve_call(const void* return_address, Action action) {
    call_stack_.on_runtime_call(return_address);
    try {
      action();
      // Under smpirun another rank may have run on this thread in the meantime.
      if (running_rank != this) [[unlikely]]
        become_running_rank();
      return;
    } catch (...) {
      record_failure();
    }
    fiber_.suspend();
  }
  void resolve_store() {
    if (elements_) elements_->resolve_store();
  }
  bool has_work_at_function_exit() {
    return elements_ &&
           (elements_->has_pending_store() || symbolic_storage_->has_payload_on_stack());
  }
  void check_stack_depth(const void* return_address) {
    if (from_pointer(__builtin_frame_address(0)) < fiber_.get_stack_begin()) [[unlikely]] {
      report_stack_overflow(return_address);
    }
  }

  template <class Value>
  void write_value(Value* address, const Value& value) {
    storage_.on_host_write(
        {from_pointer(address), sizeof value});  // NOLINT(bugprone-sizeof-expression)
    *address = value;
  }
  template <class Value>
  std::span<const Value> read_array(const Value* address, Count count) {
    if (count < 0) throw_fault(FaultKind::out_of_bounds, "the length of an array is negative");
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
    storage_.on_host_read({from_pointer(address), count * Count{sizeof(Value)}});
    return {address, static_cast<std::size_t>(count)};
  }
  template <class Value>
  Value read_value(const Value* address) {
    return read_array(address, 1)[0];
  }
  [[noreturn]] void throw_fault(FaultKind kind, const std::string& message) const;

  const Comm& get_comm() const { return comm_; }
  const Invocation& get_call() const { return call_; }
  CallStack& get_call_stack() { return call_stack_; }
  Storage& get_storage() { return storage_; }
  /// These two are null under the MPI executor.
  SymbolicStorage* find_symbolic_storage() { return elements_ ? &*symbolic_storage_ : nullptr; }
  ElementTracker* find_element_tracker() { return elements_ ? &*elements_ : nullptr; }
  Handles& get_handles() { return handles_; }
  Messenger& get_messenger() { return messenger_; }

 private:
  Storage& create_storage();
  [[gnu::always_inline]] void prefetch_state();
  void become_running_rank();
  void run_call();
  void record_failure();
  [[gnu::noinline]] void report_stack_overflow(const void* return_address);

  const CAlgorithm& algorithm_;
  const Comm& comm_;
  const Invocation& call_;
  std::optional<CallArguments> arguments_;
  std::optional<RealStorage> real_storage_;
  std::optional<SymbolicStorage> symbolic_storage_;
  // Every step uses the members from here on.
  std::optional<ElementTracker> elements_;
  RankStatics statics_;
  std::exception_ptr failure_;
  Fiber fiber_;
  CallStack call_stack_;
  Storage& storage_;
  Handles handles_;
  Messenger messenger_;
};

/// The name of an error code, such as `MPI_ERR_ARG`, or its number.
std::string describe_error_code(int code);

/// The body of an MPI function: `action` is given the running rank.
template <class Action>
[[gnu::always_inline]] inline int serve_mpi_call(const void* return_address, Action action) {
  RankRuntime* rank = running_rank;
  // Such as from a constructor of the plug-in, or from another thread.
  if (rank == nullptr) return MPI_ERR_OTHER;
  rank->serve_call(return_address, [&] {
    rank->resolve_store();
    action(*rank);
  });
  return MPI_SUCCESS;
}

}  // namespace collsim::importers

/// Defines PMPI_name, and MPI_name as the same function. A plug-in may define its own MPI_name.
#define COLLSIM_DEFINE_MPI(name)                                                     \
  extern "C" [[gnu::alias("collsim_PMPI_" #name)]] decltype(PMPI_##name) MPI_##name; \
  extern "C" int PMPI_##name
/// The rest of such a definition: statements that use `rank`.
#define COLLSIM_SERVE(...)                                                                       \
  return collsim::importers::serve_mpi_call(                                                     \
      __builtin_return_address(0), [&]([[maybe_unused]] collsim::importers::RankRuntime& rank) { \
        using namespace collsim::importers;                                                      \
        __VA_ARGS__;                                                                             \
      })
