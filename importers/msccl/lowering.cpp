#include <algorithm>
#include <deque>
#include <map>

#include "collsim/importers/msccl/program.hpp"

namespace collsim::importers::msccl {
namespace {

using Kind = ScheduleStep::Kind;

constexpr auto message_buffer =
    static_cast<BufferId>(std::to_underlying(BufferId::first_scratch) + 1);

/// Turns one thread block into one thread.
class BlockLowering {
 public:
  BlockLowering(const Program& program, int gpu, std::uint32_t thread, RankSchedule& schedule)
      : program_{program},
        gpu_{gpu},
        thread_{thread},
        block_{program.gpus[gpu].thread_blocks[thread]},
        schedule_{schedule},
        steps_{schedule.threads[thread]} {
    for (const Step& step : block_.steps) slot_length_ = std::max(slot_length_, step.count);
  }

  /// Returns the index of the last lowered step of each step.
  std::vector<std::uint32_t> lower_steps() {
    std::vector<std::uint32_t> last_indices;
    last_indices.reserve(block_.steps.size());
    for (std::uint32_t index = 0; index < block_.steps.size(); ++index) {
      const Step& step = block_.steps[index];
      where_ = locate_step(program_, gpu_, StepId{thread_, index});
      if (step.dependency) append_step({.dependency = step.dependency});
      if (step.type.reads_target) {
        lower_reduction(index);
      } else if (step.count > 0) {
        lower_transfer(step);
      }
      if (steps_.empty()) append_step({});
      last_indices.push_back(static_cast<std::uint32_t>(steps_.size() - 1));
    }
    while (!open_sends_.empty()) wait_for_oldest_send();
    return last_indices;
  }

 private:
  void append_step(ScheduleStep step) {
    step.where = where_;
    steps_.push_back(step);
  }

  /// Slot 0 is for intermediate results, and the others buffer sends.
  Slice get_slot(std::size_t index, Count length) {
    const auto [slot, is_new] = slot_offsets_.try_emplace(index, schedule_.scratch_sizes[1].value);
    if (is_new) schedule_.scratch_sizes[1].value += slot_length_;
    return {message_buffer, 1, slot->second, length};
  }

  void wait_for_oldest_send() {
    append_step({.kind = Kind::wait, .request = open_sends_.front()});
    open_sends_.pop_front();
  }

  void lower_transfer(const Step& step) {
    const StepType& type = step.type;
    const auto channel = static_cast<std::uint32_t>(block_.channel);
    Slice value = step.source;
    if (type.receives) {
      const Slice message = type.reads_source ? get_slot(0, step.count) : step.target;
      const std::uint32_t request = schedule_.request_count++;
      append_step({Kind::receive, block_.receive_peer, channel, request, {}, {}, message});
      append_step({.kind = Kind::wait, .request = request});
      value = type.writes_target ? step.target : message;
      if (type.reads_source) append_reduction(step.source, message, value);
    } else if (type.writes_target) {
      append_step({.kind = Kind::copy, .source = step.source, .target = step.target});
    }
    if (!type.sends) return;
    const std::size_t window = program_.get_send_window();
    if (open_sends_.size() == window) wait_for_oldest_send();
    open_sends_.push_back(schedule_.request_count++);
    append_step({Kind::send,
                 block_.send_peer,
                 channel,
                 open_sends_.back(),
                 value,
                 {},
                 get_slot(1 + send_count_++ % window, step.count)});
  }

  void append_reduction(const Slice& left, const Slice& right, const Slice& result) {
    append_step({.kind = Kind::reduce, .source = left, .right_operand = right, .target = result});
  }

  /// Under Simple, consecutive `re` steps to one destination add their sources first, and the
  /// destination last. That decides the bits of a floating-point sum.
  void lower_reduction(std::uint32_t index) {
    constexpr int max_fused_count = 16;
    const Step& step = block_.steps[index];
    const Step* next = index + 1 < block_.steps.size() ? &block_.steps[index + 1] : nullptr;
    const bool fuses_with_next = program_.protocol == GpuProtocol::simple && next != nullptr &&
                                 next->type.reads_target && next->target == step.target &&
                                 !next->dependency && !step.signals &&
                                 fused_count_ + 1 < max_fused_count;
    if (fused_count_++ == 0) {
      fused_sum_ = step.source;
    } else {
      const Slice sum = get_slot(0, step.count);
      append_reduction(std::exchange(fused_sum_, sum), step.source, sum);
    }
    if (fuses_with_next) return;
    append_reduction(step.target, fused_sum_, step.target);
    fused_count_ = 0;
  }

  const Program& program_;
  int gpu_;
  std::uint32_t thread_;
  const ThreadBlock& block_;
  RankSchedule& schedule_;
  std::vector<ScheduleStep>& steps_;
  Location where_;
  Count slot_length_ = 0;
  std::map<std::size_t, Count> slot_offsets_;
  std::deque<std::uint32_t> open_sends_;
  std::size_t send_count_ = 0;
  Slice fused_sum_;
  int fused_count_ = 0;
};

RankSchedule lower_gpu(const Program& program, int gpu) {
  RankSchedule schedule{.scratch_sizes = {Bytes{program.gpus[gpu].scratch_chunk_count}, Bytes{}}};
  schedule.threads.resize(program.gpus[gpu].thread_blocks.size());
  std::vector<std::vector<std::uint32_t>> last_indices(schedule.threads.size());
  for (std::uint32_t thread = 0; thread < schedule.threads.size(); ++thread) {
    last_indices[thread] = BlockLowering{program, gpu, thread, schedule}.lower_steps();
  }
  for (std::vector<ScheduleStep>& steps : schedule.threads) {
    for (ScheduleStep& step : steps) {
      if (auto& id = step.dependency) id->index = last_indices[id->thread][id->index];
    }
  }
  return schedule;
}

}  // namespace

Schedule lower_program(const Program& program) {
  Schedule schedule(program.gpus.size());
  for (int gpu = 0; gpu < program.get_gpu_count(); ++gpu) schedule[gpu] = lower_gpu(program, gpu);
  return schedule;
}

}  // namespace collsim::importers::msccl
