#pragma once

#include "collsim/sim/executor/executor.hpp"

namespace collsim::sim {

/// When nothing can move any more: throws a Fault that says who waits for whom, or what was left
/// over, unless the job has ended with nothing open.
void check_ended_cleanly(const Job& job, TransferPool<Message>& pool);

[[noreturn]] void throw_size_mismatch(const Message& send, const Message& receive);

}  // namespace collsim::sim
