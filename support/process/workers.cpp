#include "collsim/support/process/workers.hpp"

#include <algorithm>
#include <chrono>
#include <memory>
#include <numeric>
#include <vector>

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>

#include "collsim/support/error.hpp"
#include "collsim/support/process/worker_process.hpp"
#include "collsim/support/text.hpp"

namespace collsim {
namespace {

using Clock = std::chrono::steady_clock;
using Handlers = WorkerPool::Handlers;
using Task = WorkerPool::Task;

constexpr std::chrono::milliseconds tick{100};

/// A place for one worker, which is empty until a task needs it.
struct WorkerSlot {
  std::unique_ptr<WorkerProcess> process;
  std::optional<Task> task;

  Task take_task() { return *std::exchange(task, std::nullopt); }
};

void report_crash(WorkerSlot& slot, Crash crash, const Handlers& handlers) {
  crash.mark = slot.process->mark();
  if (crash.stalled) slot.process->interrupt();
  crash.backtrace = slot.process->get_backtrace().describe_user_frames();
  crash.source = slot.process->get_backtrace().find_user_source();
  crash.output = slot.process->take_output();
  slot.process.reset();
  handlers.on_crash(slot.take_task(), crash);
}

void finish_task(WorkerSlot& slot, const Handlers& handlers) {
  using enum WorkerProcess::Outcome;
  const auto reply = slot.process->read_reply();
  if (!reply || reply->outcome == exception) {
    report_crash(slot, reply ? Crash{.cause = reply->text} : slot.process->await_death(), handlers);
    return;
  }
  if (reply->outcome == input_error) throw InputError{reply->text};
  write_all(STDERR_FILENO, slot.process->take_output());
  if (reply->is_last) slot.process.reset();
  handlers.on_result(slot.take_task(), reply->text);
}

/// Waits for a tick at most.
void hear_from(std::vector<WorkerSlot>& slots, const Handlers& handlers) {
  std::vector<pollfd> watched;
  for (const WorkerSlot& slot : slots) {
    watched.push_back({slot.task ? slot.process->reply_descriptor() : -1, POLLIN, 0});
    watched.push_back({slot.task ? slot.process->output_descriptor() : -1, POLLIN, 0});
  }
  if (poll(watched.data(), watched.size(), tick.count()) <= 0) return;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (watched[2 * i + 1].revents != 0) slots[i].process->collect_output();
    if (watched[2 * i].revents != 0) finish_task(slots[i], handlers);
  }
}

void stop_stalled(std::vector<WorkerSlot>& slots, Seconds limit, const Handlers& handlers) {
  for (WorkerSlot& slot : slots) {
    if (!slot.task || slot.process->time_without_progress() < limit) continue;
    const std::string cause = fmt::format("made no progress in {:g} s of CPU time", limit.value);
    report_crash(slot, {.stalled = true, .cause = cause}, handlers);
  }
}

void stop_largest(std::vector<WorkerSlot>& slots, Bytes limit, const Handlers& handlers) {
  std::vector<Bytes> held;
  held.reserve(slots.size());
  for (WorkerSlot& slot : slots)
    held.push_back(slot.task ? slot.process->resident_memory() : Bytes{});
  if (std::reduce(held.begin(), held.end()) <= limit) return;
  const std::string cause = fmt::format("needed more than the {} MiB of memory that are available",
                                        limit.value / mebibytes(1).value);
  report_crash(slots[std::ranges::max_element(held) - held.begin()],
               {.killed = true, .cause = cause}, handlers);
}

}  // namespace

std::string to_string(const Crash& crash) {
  constexpr std::size_t longest = 400;
  const std::string_view output = crash.output;
  const auto lines = split(output.substr(0, output.find("Backtrace")), '\n');
  std::string text = crash.cause;
  if (!lines.empty()) text += fmt::format(" after printing: {}", lines.back().substr(0, longest));
  if (!crash.backtrace.empty()) text += ", in " + crash.backtrace;
  return text;
}

int available_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

WorkerPool::TaskId WorkerPool::add(std::string request) {
  waiting_.push_back({next_id_, std::move(request)});
  return next_id_++;
}

WorkerPool::TaskId WorkerPool::add_first(std::string request) {
  waiting_.push_front({next_id_, std::move(request)});
  return next_id_++;
}

void WorkerPool::run(const Handlers& handlers) {
  std::vector<WorkerSlot> slots(std::max(options_.jobs, 1));
  const auto is_busy = [](const WorkerSlot& slot) { return slot.task.has_value(); };
  auto next_tick = Clock::now() + tick;
  while (!waiting_.empty() || std::ranges::any_of(slots, is_busy)) {
    for (WorkerSlot& slot : slots) {
      if (slot.task || waiting_.empty()) continue;
      if (!slot.process) slot.process = std::make_unique<WorkerProcess>(handlers.work);
      slot.task = std::move(waiting_.front());
      waiting_.pop_front();
      slot.process->start(*slot.task);
    }
    hear_from(slots, handlers);
    if (Clock::now() < next_tick) continue;
    next_tick = Clock::now() + tick;
    if (options_.stall_limit) stop_stalled(slots, *options_.stall_limit, handlers);
    if (options_.memory_limit) stop_largest(slots, *options_.memory_limit, handlers);
    for (const WorkerSlot& slot : slots) {
      if (slot.task && handlers.on_mark) handlers.on_mark(*slot.task, slot.process->mark());
    }
    if (handlers.on_tick) handlers.on_tick();
  }
}

}  // namespace collsim
