// The executor's handling of MemoryQueues.

#include "collsim/sim/executor/memory_queue.hpp"

#include <utility>

#include "collsim/platform/node/node_model.hpp"
#include "collsim/sim/executor/executor.hpp"

namespace collsim::sim {

MemoryQueue* Executor::find_memory_queue(Process& process) {
  if (node_model_ == nullptr || !node_model_->can_saturate_memory(process.device)) return nullptr;
  MemoryQueue& queue = memory_queues_[process.device.rank];
  queue.process = &process;
  return &queue;
}

void Executor::flush_work(SimulatedEndpoint& endpoint) {
  MemoryQueue& queue = *endpoint.memory_queue_;
  const MemoryQueue::Work work = std::exchange(queue.open_work, {});
  if (work.bytes < platform::HostCosts::min_memory_traffic) return;
  queue.add_endpoint(endpoint);
  queue.steps.emplace_back(work);
  if (queue.steps.size() == 1) start_work(queue);
}

void Executor::start_work(MemoryQueue& queue) {
  const Seconds start = std::get<MemoryQueue::Work>(queue.steps[queue.step_index]).start;
  queue.is_transmitting = false;
  if (start + queue.delay > now_) {
    network_->set_timer(start + queue.delay, make_memory_token(queue));
  } else {
    on_memory_event(queue);
  }
}

void Executor::on_memory_event(MemoryQueue& queue) {
  const auto work = std::get<MemoryQueue::Work>(queue.steps[queue.step_index]);
  if (!std::exchange(queue.is_transmitting, true)) {
    const platform::Device& device = queue.process->device;
    network_->transmit(
        {.source = device, .destination = device, .protocol = platform::Protocol::memory},
        Bytes{static_cast<Count>(work.bytes)}, make_memory_token(queue));
    return;
  }
  constexpr double rounding = 1e-11;
  if (now_ - (work.end + queue.delay) > now_ * rounding) queue.delay = now_ - work.end;
  while (++queue.step_index < queue.steps.size()) {
    Message* const* held = std::get_if<Message*>(&queue.steps[queue.step_index]);
    if (held == nullptr) {
      start_work(queue);
      return;
    }
    (*held)->posted_at += queue.delay;
    submit(**held);
  }
  end_stall(queue);
}

void Executor::end_stall(MemoryQueue& queue) {
  queue.process->clock += std::exchange(queue.delay, {});
  queue.steps.clear();
  queue.step_index = 0;
  // A listener may join another call, which stalls the process again.
  std::swap(queue.endpoints, resumed_endpoints_);
  for (SimulatedEndpoint* endpoint : resumed_endpoints_) {
    endpoint->clock_ = std::max(endpoint->clock_, queue.process->clock);
    const Job& job = *endpoint->job_;
    if (job.observer != nullptr) job.observer->on_memory_stall(*endpoint);
    if (endpoint->can_advance()) {
      enqueue(*endpoint);
    } else if (job.listener != nullptr && endpoint->is_finished()) {
      report_progress(*endpoint);
    }
  }
  resumed_endpoints_.clear();
}

}  // namespace collsim::sim
