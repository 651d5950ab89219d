#include "collsim/workloads/graph/sequential_workload.hpp"

#include <algorithm>
#include <numeric>

namespace collsim::workloads {
namespace {

class SequentialProgram final : public Program {
 public:
  explicit SequentialProgram(std::unique_ptr<InstructionStream> stream)
      : stream_{std::move(stream)} {}

  bool take_ready(ReadyOperation& ready) override {
    while (awaited_slot_ == no_slot && has_instruction()) {
      const Instruction& instruction = batch_.get_instructions()[next_index_++];
      position_ = instruction.operation.position;
      if (instruction.kind == Instruction::Kind::wait) {
        wait_for_slot(exchange_request(instruction.request, no_slot));
        continue;
      }
      ready = {instruction.operation, allocate_slot(), ideal_time_};
      if (instruction.kind == Instruction::Kind::execute) {
        awaited_slot_ = ready.handle;
      } else {
        detach_slot(exchange_request(instruction.request, ready.handle));
      }
      return true;
    }
    return false;
  }

  void mark_finished(std::uint32_t handle, Seconds ideal_time) override {
    Slot& slot = slots_[handle];
    slot.is_finished = true;
    slot.ideal_time = ideal_time;
    if (handle == awaited_slot_) {
      wait_for_slot(std::exchange(awaited_slot_, no_slot));
    } else if (slot.is_detached) {
      free_slots_.push_back(handle);
    }
  }

  std::optional<std::uint32_t> find_unfinished_position() const override {
    return stream_ ? std::optional{position_} : std::nullopt;
  }

 private:
  static constexpr std::uint32_t no_slot = ~0U;

  struct Slot {
    Seconds ideal_time;
    bool is_finished = false;
    bool is_detached = false;
  };

  bool has_instruction() {
    while (stream_ && next_index_ == batch_.get_instructions().size()) {
      batch_.clear();
      next_index_ = 0;
      if (!stream_->read_batch(batch_)) stream_.reset();
    }
    return stream_ != nullptr;
  }

  std::uint32_t allocate_slot() {
    if (free_slots_.empty()) {
      slots_.emplace_back();
      return static_cast<std::uint32_t>(slots_.size() - 1);
    }
    const std::uint32_t slot = free_slots_.back();
    free_slots_.pop_back();
    slots_[slot] = {};
    return slot;
  }

  std::uint32_t exchange_request(RequestId request, std::uint32_t slot) {
    if (request >= request_slots_.size()) request_slots_.resize(request + 1, no_slot);
    return std::exchange(request_slots_[request], slot);
  }

  void wait_for_slot(std::uint32_t slot) {
    if (slot == no_slot) return;
    if (!slots_[slot].is_finished) {
      awaited_slot_ = slot;
      return;
    }
    ideal_time_ = std::max(ideal_time_, slots_[slot].ideal_time);
    free_slots_.push_back(slot);
  }

  void detach_slot(std::uint32_t slot) {
    if (slot == no_slot) return;
    slots_[slot].is_detached = true;
    if (slots_[slot].is_finished) free_slots_.push_back(slot);
  }

  std::unique_ptr<InstructionStream> stream_;
  InstructionBatch batch_;
  std::size_t next_index_ = 0;
  std::uint32_t position_ = 0;
  std::uint32_t awaited_slot_ = no_slot;
  Seconds ideal_time_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> free_slots_;
  std::vector<std::uint32_t> request_slots_;
};

}  // namespace

void InstructionBatch::add_compute(Seconds duration) {
  if (duration > Seconds{}) add_operation({.amount = duration.value});
}

void InstructionBatch::add_operation(Operation operation, std::optional<RequestId> request) {
  operation.position = position_;
  instructions_.push_back({request ? Instruction::Kind::start : Instruction::Kind::execute,
                           request.value_or(0), operation});
}

void InstructionBatch::add_collective(std::pair<CommunicatorId, Rank> membership, CallId call,
                                      std::optional<RequestId> request, std::vector<Count> counts) {
  counts_ = std::move(counts);
  const double total_count = std::accumulate(counts_.begin(), counts_.end(), 0.0);
  add_operation({.amount = counts_.empty() ? 0 : total_count / static_cast<double>(counts_.size()),
                 .peer = membership.second,
                 .tag = static_cast<std::int32_t>(collective_counts_[membership.first]++),
                 .communicator = membership.first,
                 .call = call,
                 .kind = OperationKind::collective},
                request);
}

void InstructionBatch::add_wait(RequestId request) {
  instructions_.push_back({Instruction::Kind::wait, request, {.position = position_}});
}

std::unique_ptr<Program> SequentialWorkload::open_program(Rank rank) {
  lookaheads_.erase(rank);
  return std::make_unique<SequentialProgram>(open_stream(rank));
}

std::optional<RankArguments> SequentialWorkload::read_arguments(Rank rank,
                                                                CommunicatorId communicator,
                                                                std::int32_t sequence_number) {
  auto& [stream, batch, arguments] = lookaheads_[rank];
  if (!stream) stream = open_stream(rank);
  const std::pair key{communicator, sequence_number};
  while (!arguments.contains(key)) {
    batch.clear();
    if (!stream->read_batch(batch)) return std::nullopt;
    for (const Instruction& instruction : batch.get_instructions()) {
      const Operation& operation = instruction.operation;
      if (operation.kind != OperationKind::collective) continue;
      const std::pair found{operation.communicator, operation.tag};
      if (found == key ||
          needs_all_arguments(get_calls().get_call(operation.call).collective,
                              get_calls().get_communicator(operation.communicator))) {
        arguments[found] = {operation.call, batch.get_counts()};
      }
    }
  }
  return std::move(arguments.extract(key).mapped());
}

}  // namespace collsim::workloads
