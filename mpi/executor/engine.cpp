#include "collsim/mpi/executor/engine.hpp"

#include <algorithm>

// On a real library, waiting is polling: that holds no lock for long, and can yield the core.
// Under SMPI a poll that finds nothing costs simulated time, so there it blocks.

namespace collsim::mpi {

void Engine::start(Operation& operation, const Wire& wire, bool may_share_tags) {
  const std::lock_guard lock{mutex_};
  if (may_share_tags && is_blocked(wire, operation.first_tag(), queued_)) {
    queued_.push_back({&operation, &wire});
    return;
  }
  operation.begin();
  if (!operation.is_running()) return;
  running_.push_back(&operation);
  running_count_.store(running_.size(), std::memory_order_relaxed);
}

bool Engine::is_active(const Operation& operation) const {
  return operation.is_running() ||
         std::ranges::contains(queued_, &operation, &QueuedCall::operation);
}

bool Engine::is_blocked(const Wire& wire, int first_tag,
                        std::span<const QueuedCall> earlier) const {
  return std::ranges::contains(earlier, &wire, &QueuedCall::wire) ||
         std::ranges::any_of(running_, [&](const Operation* operation) {
           return operation->uses(wire, first_tag);
         });
}

void Engine::begin_queued() {
  std::size_t kept_count = 0;
  for (const QueuedCall call : queued_) {
    if (is_blocked(*call.wire, call.operation->first_tag(), {queued_.data(), kept_count})) {
      queued_[kept_count++] = call;
      continue;
    }
    call.operation->begin();
    if (call.operation->is_running()) running_.push_back(call.operation);
  }
  queued_.resize(kept_count);
}

bool Engine::has_ended(const Operation& operation) {
  const std::lock_guard lock{mutex_};
  return !is_active(operation);
}

bool Engine::test(const Operation& operation) {
  const std::lock_guard lock{mutex_};
  if (is_active(operation)) poll_locked();
  return !is_active(operation);
}

void Engine::wait(const Operation& operation) {
  if constexpr (is_simulated) {
    while (is_active(operation)) block(nullptr);
  } else {
    for (Backoff backoff; !test(operation);) backoff.pause();
  }
}

void Engine::run(Operation& operation) {
  operation.begin();
  for (Backoff backoff; operation.is_running();) {
    if constexpr (is_simulated) {
      block(&operation);
    } else if (const bool moved = operation.poll(); poll() || moved) {
      backoff.reset();
    } else {
      backoff.pause();
    }
  }
}

bool Engine::poll() {
  if (is_idle()) return false;
  const std::unique_lock lock{mutex_, std::try_to_lock};
  return lock.owns_lock() && poll_locked();
}

void Engine::vacate(const Wire& wire, int first_tag) {
  for (Backoff backoff; !is_idle(); backoff.pause()) {
    const std::lock_guard lock{mutex_};
    if (!is_blocked(wire, first_tag, queued_)) return;
    poll_locked();
  }
}

bool Engine::poll_locked() {
  bool moved = false;
  for (Operation* operation : running_) moved |= operation->poll();
  forget_ended();
  return moved;
}

void Engine::block(Operation* foreground) {
  if (std::ranges::any_of(running_, &Operation::take_turn) ||
      (foreground != nullptr && foreground->take_turn())) {
    forget_ended();
    return;
  }
  requests_.clear();
  obstacles_.clear();
  const auto add_obstacles = [this](Operation* operation) {
    operation->for_each_obstacle([&](Operation::Piece& piece) {
      requests_.push_back(piece.request);
      obstacles_.emplace_back(operation, &piece);
    });
  };
  if (foreground != nullptr) add_obstacles(foreground);
  std::ranges::for_each(running_, add_obstacles);

  int index = 0;
  MPI_Status status{};
  const int error = requests_.size() == 1 ? PMPI_Wait(requests_.data(), &status)
                                          : PMPI_Waitany(static_cast<int>(requests_.size()),
                                                         requests_.data(), &index, &status);
  // SMPI reports a truncated message in the status alone.
  obstacles_[index].first->resume(*obstacles_[index].second,
                                  error != MPI_SUCCESS ? error : status.MPI_ERROR, status);
  forget_ended();
}

void Engine::forget_ended() {
  const auto ended_count =
      std::erase_if(running_, [](const Operation* operation) { return !operation->is_running(); });
  // A queued call is blocked by a running one, so the engine is never idle with a queue.
  if (ended_count > 0) begin_queued();
  running_count_.store(running_.size(), std::memory_order_relaxed);
}

}  // namespace collsim::mpi
