#include "collsim/mpi/executor/host.hpp"

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#ifdef SMPI_H
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/semaphore.h>
#include <xbt/config.h>

#include "collsim/platform/handover.hpp"
#endif

namespace collsim::mpi {

void end_launch(int status) {
  std::fflush(nullptr);
  // Under SMPI all ranks are this process, and MPI_Abort would exit with 0.
  if constexpr (!is_simulated) {
    std::this_thread::sleep_for(std::chrono::milliseconds{200});
    int has_world = 0;
    PMPI_Initialized(&has_world);
    if (has_world != 0) PMPI_Abort(MPI_COMM_WORLD, status);
  }
  std::_Exit(status);
}

void refuse_to_run(const std::string& problem) {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  refuse_to_run(problem, rank);
}

void refuse_to_run(const std::string& problem, int rank) {
  // As a rule all ranks have met it. The others speak only if the first has not ended the launch.
  if (rank != 0) spend(Seconds{3});
  std::fprintf(stderr, "collsim: %s\n", problem.c_str());
  end_launch(2);
}

std::string error_text(int error) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  PMPI_Error_string(error, text.data(), &length);
  return text.data();
}

#ifdef SMPI_H

Seconds now() { return Seconds{simgrid_get_clock()}; }

void spend(Seconds time) {
  if (time > Seconds{}) sg_actor_sleep_for(time.value);
}

void pass_through_memory(Bytes size) {
  using simgrid::s4u::Host;
  simgrid::s4u::Comm::sendto(Host::current(), Host::by_name(platform::memory_host_name),
                             size.value);
}

bool is_sent_at_once(Bytes size) {
  return size.value < sg_cfg_get_int("smpi/send-is-detached-thresh");
}

long process_id() { return sg_actor_self_get_pid(); }

void Backoff::yield() {}

Semaphore::Semaphore() : handle_{sg_sem_init(0)} {}
Semaphore::~Semaphore() { sg_sem_destroy(static_cast<sg_sem_t>(handle_)); }
void Semaphore::release() { sg_sem_release(static_cast<sg_sem_t>(handle_)); }
void Semaphore::acquire() { sg_sem_acquire(static_cast<sg_sem_t>(handle_)); }

#else

Seconds now() {
  const std::chrono::duration<double> time = std::chrono::steady_clock::now().time_since_epoch();
  return Seconds{time.count()};
}

// Sleeping is too coarse for the microseconds that arrivals are apart.
void spend(Seconds time) {
  for (const Seconds end = now() + time; now() < end;) std::this_thread::yield();
}

void pass_through_memory(Bytes /*size*/) {}

bool is_sent_at_once(Bytes /*size*/) { return false; }

long process_id() { return 0; }

void Backoff::yield() { std::this_thread::yield(); }

Semaphore::Semaphore() { throw std::logic_error{"the ranks of a real library share no memory"}; }
Semaphore::~Semaphore() = default;
void Semaphore::release() {}
void Semaphore::acquire() {}

#endif

}  // namespace collsim::mpi
