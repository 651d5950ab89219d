#pragma once

// All that differs between a real MPI library and SMPI.

#include <string>

#include <mpi.h>

#include "collsim/support/units.hpp"

namespace collsim::mpi {

#ifdef SMPI_H
inline constexpr bool is_simulated = true;
#else
inline constexpr bool is_simulated = false;
#endif

/// Simulated time under SMPI, and otherwise a steady clock.
Seconds now();

/// Lets `time` pass on this rank.
void spend(Seconds time);
/// Under SMPI, blocks while `size` bytes pass through the memory of this rank's node.
void pass_through_memory(Bytes size);

/// Whether SMPI is set to end such a send without its receive. A real library does not say.
bool is_sent_at_once(Bytes size);

/// Tells apart the ranks that share a process under SMPI.
long process_id();

/// Ends all ranks, once what this one has printed is out.
[[noreturn]] void end_launch(int status);

/// Ends all ranks for bad input, which is said once.
[[noreturn]] void refuse_to_run(const std::string& problem);
/// The same where MPI_COMM_WORLD may not exist.
[[noreturn]] void refuse_to_run(const std::string& problem, int rank);

/// What the library says of an error code.
std::string error_text(int error);

/// Wakes one of SMPI's ranks from another, in no simulated time. A real library has no use for it.
class Semaphore {
 public:
  Semaphore();
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore();  // NOLINT(performance-trivially-destructible): under SMPI it is not.

  void release();
  void acquire();

 private:
  [[maybe_unused]] void* handle_ = nullptr;
};

/// Paces a loop that polls. A rank that has found nothing for a while offers its core to others,
/// without which a machine with more ranks than cores takes a time slice for every message.
class Backoff {
 public:
  void pause() {
    if (++empty_polls_ > polls_before_yielding) yield();
  }
  void reset() { empty_polls_ = 0; }

 private:
#ifdef OPEN_MPI
  // It yields by itself when it is short of cores, and otherwise a yield only feeds other programs.
  static constexpr Count polls_before_yielding = 200'000;
#else
  static constexpr Count polls_before_yielding = 100;
#endif
  static void yield();

  Count empty_polls_ = 0;
};

}  // namespace collsim::mpi
