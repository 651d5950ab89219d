// With more ranks than free cores, a rank that polls takes the time of those that it waits for.
// These two functions replace the libraries' own, and act only where the launcher asks for it.

#include <mpi.h>

#ifndef SMPI_H

#include <chrono>
#include <cstdlib>
#include <thread>

#include <dlfcn.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

bool is_yielding_enabled() {
  static const bool is_enabled = std::getenv("COLLSIM_YIELD_WHEN_IDLE") != nullptr;
  return is_enabled;
}

}  // namespace

/// A yield still uses the core if all ranks wait, as in a hang. So a thread that has done nothing
/// but yield for a while sleeps instead.
extern "C" int sched_yield() noexcept {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  if (!is_yielding_enabled()) return static_cast<int>(syscall(SYS_sched_yield));
  constexpr auto max_empty_poll_time = 100us;
  constexpr auto max_spin_time = 10ms;
  constexpr auto sleep_time = 500us;
  thread_local Clock::time_point idle_since;
  thread_local Clock::time_point last_return;
  const Clock::time_point now = Clock::now();
  if (now - last_return > max_empty_poll_time) idle_since = now;
  if (now - idle_since > max_spin_time) {
    std::this_thread::sleep_for(sleep_time);
  } else {
    syscall(SYS_sched_yield);
  }
  last_return = Clock::now();
  return 0;
}

#ifdef MPICH

/// MPICH polls UCX without ever yielding.
extern "C" unsigned ucp_worker_progress(void* worker) {
  static auto* const poll_ucx =
      reinterpret_cast<unsigned (*)(void*)>(dlsym(RTLD_NEXT, "ucp_worker_progress"));
  const unsigned events = poll_ucx(worker);
  if (events == 0 && is_yielding_enabled()) std::this_thread::yield();
  return events;
}

#endif
#endif
