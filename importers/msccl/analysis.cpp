// What one run of a schedule cannot show, or shows only vaguely: races between thread blocks, and
// the step at which it deadlocks.

#include <algorithm>
#include <deque>
#include <map>

#include <fmt/format.h>

#include "collsim/importers/msccl/program.hpp"

namespace collsim::importers::msccl {
namespace {

struct BlockId {
  int gpu;
  std::uint32_t thread;
};

struct GlobalStep {
  int gpu;
  StepId id;
};

/// The steps at the two ends of one (sender, receiver, channel).
struct Connection {
  std::vector<GlobalStep> sends;
  std::vector<GlobalStep> receives;
  std::size_t sent_count = 0;
  std::size_t received_count = 0;
};

/// Runs a program without data, which gives an order of all its steps.
class DryRun {
 public:
  explicit DryRun(const Program& program) : program_{program}, blocks_(program.gpus.size()) {
    for (int gpu = 0; gpu < program.get_gpu_count(); ++gpu) {
      for (const ThreadBlock& block : program.gpus[gpu].thread_blocks) add_block(gpu, block);
    }
  }

  std::optional<Fault> run() {
    for (const auto& [key, connection] : connections_) {
      if (auto fault = check_counts(connection)) return fault;
    }
    while (!runnable_.empty()) {
      const BlockId id = runnable_.front();
      runnable_.pop_front();
      advance_block(id);
    }
    return find_deadlock();
  }

  const std::vector<GlobalStep>& get_order() const { return order_; }

 private:
  struct BlockState {
    Connection* outgoing = nullptr;
    Connection* incoming = nullptr;
    std::uint32_t next_index = 0;
    std::vector<BlockId> waiters;
  };
  struct Obstacle {
    BlockId block;
    std::string_view reason;
  };

  const Step& get_step(GlobalStep step) const {
    return program_.gpus[step.gpu].thread_blocks[step.id.thread].steps[step.id.index];
  }
  BlockState& get_state(BlockId id) { return blocks_[id.gpu][id.thread]; }
  bool is_finished(BlockId id) {
    return get_state(id).next_index == program_.gpus[id.gpu].thread_blocks[id.thread].steps.size();
  }
  GlobalStep get_next_step(BlockId id) { return {id.gpu, {id.thread, get_state(id).next_index}}; }

  Fault make_fault(FaultKind kind, const std::string& message, GlobalStep step) const {
    return Fault{kind, message, locate_step(program_, step.gpu, step.id)}.blame(step.gpu);
  }

  void add_block(int gpu, const ThreadBlock& block) {
    const auto thread = static_cast<std::uint32_t>(blocks_[gpu].size());
    const BlockState& state =
        blocks_[gpu].emplace_back(&connections_[{gpu, block.send_peer, block.channel}],
                                  &connections_[{block.receive_peer, gpu, block.channel}]);
    for (std::uint32_t index = 0; index < block.steps.size(); ++index) {
      if (block.steps[index].type.sends) state.outgoing->sends.push_back({gpu, {thread, index}});
      if (block.steps[index].type.receives)
        state.incoming->receives.push_back({gpu, {thread, index}});
    }
    runnable_.push_back({gpu, thread});
  }

  std::optional<Fault> check_counts(const Connection& connection) const {
    const std::size_t pair_count = std::min(connection.sends.size(), connection.receives.size());
    for (std::size_t i = 0; i < pair_count; ++i) {
      const GlobalStep send = connection.sends[i];
      const GlobalStep receive = connection.receives[i];
      if (get_step(send).count == get_step(receive).count) continue;
      return make_fault(
          FaultKind::size_mismatch,
          fmt::format("it receives cnt={}, but the matching send at {} has cnt={}",
                      get_step(receive).count, to_string(locate_step(program_, send.gpu, send.id)),
                      get_step(send).count),
          receive);
    }
    if (connection.sends.size() > pair_count) {
      return make_fault(FaultKind::leftover_message, "no step receives what this one sends",
                        connection.sends[pair_count]);
    }
    if (connection.receives.size() > pair_count) {
      return make_fault(FaultKind::deadlock, "no step sends what this one receives",
                        connection.receives[pair_count]);
    }
    return std::nullopt;
  }

  std::optional<Obstacle> find_obstacle(BlockId id) {
    const BlockState& state = get_state(id);
    const Step& step = get_step(get_next_step(id));
    if (const auto& dependency = step.dependency) {
      const BlockId producer{id.gpu, dependency->thread};
      if (!get_step({id.gpu, *dependency}).signals) {
        return Obstacle{id, "depends on a step that has hasdep=\"0\", and so never signals"};
      }
      if (get_state(producer).next_index <= dependency->index) {
        return Obstacle{producer, "waits for its dependency"};
      }
    }
    const Connection& incoming = *state.incoming;
    if (step.type.receives && incoming.received_count == incoming.sent_count) {
      return Obstacle{{incoming.sends[0].gpu, incoming.sends[0].id.thread}, "waits to receive"};
    }
    const Connection& outgoing = *state.outgoing;
    if (step.type.sends &&
        outgoing.sent_count == outgoing.received_count + program_.get_send_window()) {
      return Obstacle{{outgoing.receives[0].gpu, outgoing.receives[0].id.thread},
                      "waits for a free slot to send"};
    }
    return std::nullopt;
  }

  void advance_block(BlockId id) {
    BlockState& state = get_state(id);
    while (!is_finished(id)) {
      if (const std::optional<Obstacle> obstacle = find_obstacle(id)) {
        get_state(obstacle->block).waiters.push_back(id);
        return;
      }
      const StepType& type = get_step(order_.emplace_back(get_next_step(id))).type;
      if (type.receives) ++state.incoming->received_count;
      if (type.sends) ++state.outgoing->sent_count;
      ++state.next_index;
      runnable_.append_range(std::exchange(state.waiters, {}));
    }
  }

  std::optional<Fault> find_deadlock() {
    for (int gpu = 0; gpu < program_.get_gpu_count(); ++gpu) {
      for (std::uint32_t thread = 0; thread < blocks_[gpu].size(); ++thread) {
        if (!is_finished({gpu, thread})) return describe_cycle({gpu, thread});
      }
    }
    return std::nullopt;
  }

  Fault describe_cycle(BlockId id) {
    std::map<const BlockState*, std::size_t> positions;
    std::vector<BlockId> path;
    for (; positions.try_emplace(&get_state(id), path.size()).second;
         id = find_obstacle(id)->block) {
      path.push_back(id);
    }
    const std::span cycle = std::span{path}.subspan(positions[&get_state(id)]);
    constexpr std::size_t max_shown = 8;
    std::string text = fmt::format("deadlock in a cycle of {}", cycle.size());
    for (const BlockId block : cycle.first(std::min(cycle.size(), max_shown))) {
      const GlobalStep step = get_next_step(block);
      text += fmt::format("; gpu {} tb {} step {} (line {}) {}", block.gpu, block.thread,
                          step.id.index, get_step(step).line, find_obstacle(block)->reason);
    }
    return make_fault(FaultKind::deadlock, text, get_next_step(id));
  }

  const Program& program_;
  std::map<std::tuple<int, int, int>, Connection> connections_;
  std::vector<std::vector<BlockState>> blocks_;
  std::deque<BlockId> runnable_;
  std::vector<GlobalStep> order_;
};

/// Finds unordered accesses to one GPU's chunks, with a vector clock over its thread blocks.
class RaceDetector {
 public:
  RaceDetector(const Program& program, int gpu, bool is_in_place)
      : program_{program}, gpu_{gpu}, is_in_place_{is_in_place} {}

  /// Only if `follows_messages` does an order through other GPUs count, and `order` hold their
  /// steps.
  std::optional<Fault> check_steps(std::span<const GlobalStep> order, bool follows_messages) && {
    for (const auto& [gpu, id] : order) {
      const ThreadBlock& block = program_.gpus[gpu].thread_blocks[id.thread];
      const Step& step = block.steps[id.index];
      Clock& clock = block_clocks_[{gpu, id.thread}];
      clock.resize(program_.gpus[gpu_].thread_blocks.size());
      if (step.dependency)
        merge_clock(clock, signal_clocks_[{gpu, step.dependency->thread, step.dependency->index}]);
      if (follows_messages && step.type.receives) {
        std::deque<Clock>& messages = message_clocks_[{block.receive_peer, gpu, block.channel}];
        merge_clock(clock, messages.front());
        messages.pop_front();
      }
      if (gpu == gpu_) {
        clock[id.thread] = id.index + 1;
        if (auto race = access_chunks(step.source, false, id, clock)) return race;
        if (auto race = access_chunks(step.target, true, id, clock)) return race;
      }
      if (step.signals) signal_clocks_[{gpu, id.thread, id.index}] = clock;
      if (follows_messages && step.type.sends) {
        message_clocks_[{gpu, block.send_peer, block.channel}].push_back(clock);
      }
    }
    return std::nullopt;
  }

 private:
  /// For each thread block, how many of its steps are known to have ended.
  using Clock = std::vector<std::uint32_t>;
  /// The accesses to a range of chunks, which ends where the next begins.
  struct Accesses {
    std::optional<StepId> write;
    std::vector<StepId> later_reads;
  };

  static void merge_clock(Clock& clock, const Clock& other) {
    for (std::size_t i = 0; i < other.size(); ++i) clock[i] = std::max(clock[i], other[i]);
  }

  /// Where a buffer starts, if all are laid out one after another.
  Count get_buffer_start(BufferId buffer) const {
    if (buffer == BufferId::first_scratch) return 2 * program_.chunk_count;
    if (!is_in_place_) return buffer == BufferId::input ? 0 : program_.chunk_count;
    return program_.is_single_block(buffer) ? gpu_ * program_.get_block_chunk_count() : 0;
  }

  auto split_range(Count position) {
    const auto containing = std::prev(accesses_.upper_bound(position));
    return accesses_.try_emplace(position, containing->second).first;
  }

  std::optional<Fault> access_chunks(const Slice& chunks, bool is_write, StepId id,
                                     const Clock& clock) {
    if (chunks.empty()) return std::nullopt;
    const Count start = get_buffer_start(chunks.buffer);
    const auto end = split_range(start + chunks.end());
    const auto is_unordered = [&](StepId other) { return clock[other.thread] <= other.index; };
    for (auto range = split_range(start + chunks.offset); range != end; ++range) {
      auto& [write, later_reads] = range->second;
      const Count chunk = range->first - start;
      if (write && is_unordered(*write))
        return describe_race(chunks.buffer, chunk, id, is_write, *write, true);
      if (!is_write) {
        later_reads.push_back(id);
        continue;
      }
      const auto read = std::ranges::find_if(later_reads, is_unordered);
      if (read != later_reads.end())
        return describe_race(chunks.buffer, chunk, id, true, *read, false);
      range->second = {id};
    }
    return std::nullopt;
  }

  Fault describe_race(BufferId buffer, Count chunk, StepId step, bool is_write, StepId other,
                      bool is_other_write) const {
    return Fault{
        FaultKind::branch_race,
        fmt::format("race on {}[{}] of gpu {}: tb {} step {} {} it, and no dependency "
                    "orders that with the {} by tb {} step {} (line {})",
                    "ios"[std::to_underlying(buffer)], chunk, gpu_, step.thread, step.index,
                    is_write ? "writes" : "reads", is_other_write ? "write" : "read", other.thread,
                    other.index,
                    program_.gpus[gpu_].thread_blocks[other.thread].steps[other.index].line),
        locate_step(program_, gpu_, step)}
        .blame(gpu_);
  }

  const Program& program_;
  int gpu_;
  bool is_in_place_;
  std::map<std::pair<int, std::uint32_t>, Clock> block_clocks_;
  std::map<std::tuple<int, std::uint32_t, std::uint32_t>, Clock> signal_clocks_;
  std::map<std::tuple<int, int, int>, std::deque<Clock>> message_clocks_;
  std::map<Count, Accesses> accesses_{{0, {}}};
};

}  // namespace

std::optional<Fault> find_ordering_fault(const Program& program) { return DryRun{program}.run(); }

std::optional<Fault> find_race(const Program& program, bool is_in_place) {
  DryRun dry_run{program};
  dry_run.run();
  std::vector<std::vector<GlobalStep>> orders_by_gpu(program.gpus.size());
  for (const GlobalStep& step : dry_run.get_order()) orders_by_gpu[step.gpu].push_back(step);
  for (int gpu = 0; gpu < program.get_gpu_count(); ++gpu) {
    // A GPU's own dependencies nearly always suffice, and are far cheaper to follow.
    if (!RaceDetector{program, gpu, is_in_place}.check_steps(orders_by_gpu[gpu], false)) continue;
    if (auto race =
            RaceDetector{program, gpu, is_in_place}.check_steps(dry_run.get_order(), true)) {
      return race;
    }
  }
  return std::nullopt;
}

}  // namespace collsim::importers::msccl
