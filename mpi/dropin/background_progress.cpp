#include "collsim/mpi/dropin/background_progress.hpp"

#include <chrono>
#include <csignal>

#include <dlfcn.h>

namespace collsim::dropin {
namespace {

/// Open MPI's callback takes no argument.
PendingCalls* hooked_calls = nullptr;

int run_progress_hook() { return !hooked_calls->is_empty() && hooked_calls->progress() ? 1 : 0; }

/// Passes the hook to a function of libopen-pal, whose headers are not installed with mpi.h.
bool pass_progress_hook(const char* function_name) {
  const auto function = reinterpret_cast<int (*)(int (*)())>(dlsym(RTLD_DEFAULT, function_name));
  return function != nullptr && function(run_progress_hook) == 0;
}

}  // namespace

BackgroundProgress::BackgroundProgress(PendingCalls& pending, bool is_needed) : pending_{pending} {
  if (!is_needed) return;
  if constexpr (mpi::is_simulated) {
    // SMPI has neither hooks nor threads. The bindings intercept its blocking calls.
    is_available_ = true;
  } else if constexpr (uses_thread) {
    int level = MPI_THREAD_SINGLE;
    PMPI_Query_thread(&level);
    is_available_ = level == MPI_THREAD_MULTIPLE;
  } else {
    hooked_calls = &pending;
    is_available_ = pass_progress_hook("opal_progress_register");
  }
}

void BackgroundProgress::stop() {
  if (mpi::is_simulated || !is_available_ || is_stopped_.exchange(true)) return;
  if constexpr (uses_thread) {
    wake_thread();
    if (thread_.joinable()) thread_.join();
  } else {
    pass_progress_hook("opal_progress_unregister");
  }
}

void BackgroundProgress::wake_thread() {
  std::call_once(thread_creation_, [this] {
    if (!is_stopped_) thread_ = std::thread{&BackgroundProgress::run_thread, this};
  });
  ++start_count_;
  start_count_.notify_one();
}

void BackgroundProgress::run_thread() {
  // The program's signal handlers must run on its own threads.
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  constexpr std::chrono::milliseconds stall_interval{1};
  constexpr int max_empty_polls = 16;
  while (true) {
    const std::uint32_t start_count = start_count_;
    if (is_stopped_) return;
    if (pending_.is_empty()) start_count_.wait(start_count);
    std::this_thread::sleep_for(stall_interval);
    for (int empty_polls = 0; empty_polls < max_empty_polls && !pending_.take_activity_flag();)
      empty_polls = pending_.progress() ? 0 : empty_polls + 1;
  }
}

}  // namespace collsim::dropin
