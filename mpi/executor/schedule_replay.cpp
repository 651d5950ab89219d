#include "collsim/mpi/executor/schedule_replay.hpp"

#include <algorithm>
#include <cstring>

#include "collsim/core/schedule/interpreter.hpp"
#include "collsim/mpi/executor/engine.hpp"

namespace collsim::mpi {
namespace {

using StepKind = ScheduleStep::Kind;

constexpr auto first_scratch_index = static_cast<std::size_t>(BufferId::first_scratch);
constexpr Count scratch_alignment = 64;

bool is_plain(const Region& region) {
  constexpr Bytes longest = kibibytes(128);
  const Datatype& type = region.shape.type;
  return region.packed_size <= longest && region.shape.counts.empty() &&
         (type.is_null() || (type.is_predefined() && type.is_dense(2)));
}

bool are_same(const Shape& left, const Shape& right) {
  return left.count == right.count && left.type.is(right.type);
}

}  // namespace

bool ScheduleReplay::can_record(const Plan& plan) {
  return !has_counts(plan.invocation.collective) && is_plain(plan.input) && is_plain(plan.output) &&
         (plan.op.is_null() || plan.op.predefined());
}

void ScheduleReplay::begin(const Selection& selection, const Call& call, const Plan& plan) {
  is_complete_ = is_aborted_ = false;
  selection_ = selection;
  call_ = call;
  has_input_ = plan.input.packed_size > Bytes{};
  has_output_ = plan.output.packed_size > Bytes{};
  if (!plan.op.is_null()) reducer_ = Reducer{plan.op, plan.reduced_type};
  steps_.clear();
  messages_.clear();
  scratch_starts_.assign(1, 0);
}

void ScheduleReplay::append_step(ScheduleStep step) {
  if (steps_.size() == max_steps) abort_recording();
  if (is_aborted_) return;
  // An empty slice may name a buffer that does not exist.
  if (step.source.empty()) step.source = {};
  if (step.target.empty()) step.target = {};
  steps_.push_back(step);
}

void ScheduleReplay::on_post(const Transfer& transfer) {
  if (transfer.is_control) abort_recording();
  const bool is_send = transfer.direction == Direction::send;
  append_step({.kind = is_send ? StepKind::send : StepKind::receive,
               .peer = transfer.peer,
               .request = static_cast<std::uint32_t>(messages_.size()),
               .source = is_send ? transfer.slice : Slice{},
               .target = is_send ? Slice{} : transfer.slice});
  const TransferDescriptor& descriptor = transfer;
  if (!is_aborted_) messages_.push_back({descriptor, &transfer, MPI_REQUEST_NULL});
}

void ScheduleReplay::on_release(const Transfer& transfer) {
  if (is_aborted_) return;
  const auto message = std::ranges::find(messages_, &transfer, &Message::open_transfer);
  message->open_transfer = nullptr;
  append_step(
      {.kind = StepKind::wait, .request = static_cast<std::uint32_t>(message - messages_.begin())});
}

void ScheduleReplay::on_reduce(const Slice& left, const Slice& right, const Slice& result) {
  append_step({.kind = StepKind::reduce, .source = left, .right_operand = right, .target = result});
}

void ScheduleReplay::on_copy(const Slice& from, const Slice& to) {
  if (from.buffer == BufferId::zeros) abort_recording();
  append_step({.kind = StepKind::copy, .source = from, .target = to});
}

void ScheduleReplay::on_allocate(Bytes size) {
  const Count end =
      scratch_starts_.back() + (size.value / scratch_alignment + 1) * scratch_alignment;
  if (end > max_scratch.value) abort_recording();
  if (is_aborted_) return;
  scratch_starts_.push_back(end);
  if (std::ssize(scratch_) < end) scratch_.resize(end);
}

bool ScheduleReplay::matches(const Selection& selection, const Call& call, Buffers buffers) const {
  if (!is_complete_ || call.collective != call_.collective ||
      !are_same(call.receive, call_.receive) || !are_same(call.send, call_.send) ||
      call.root != call_.root || call.in_place != call_.in_place ||
      call.op.predefined() != call_.op.predefined() || selection != selection_) {
    return false;
  }
  // Bad buffers take the long way, which says what is wrong with them.
  const bool has_bad_input =
      has_input_ && (buffers.send == nullptr || buffers.send == buffers.receive);
  const bool has_bad_output = has_output_ && buffers.receive == nullptr;
  return !has_bad_input && !has_bad_output;
}

Count ScheduleReplay::messages(Direction direction) const {
  return std::ranges::count(messages_, direction,
                            [](const Message& message) { return message.descriptor.direction; });
}

/// Takes the steps on the library's own requests, with none of an endpoint's bookkeeping.
class ScheduleReplay::Backend {
 public:
  explicit Backend(ScheduleReplay& replay) : replay_{replay} {}

  static bool try_pass(StepId /*dependency*/) { return true; }
  static void compute(Seconds /*duration*/) {}

  void start_transfer(const ScheduleStep& step) const {
    Message& message = replay_.messages_[step.request];
    const Slice& payload = step.get_payload();
    message.request =
        hand_over(message.descriptor, locate(payload), static_cast<int>(payload.bytes().value),
                  {step.peer, replay_.tag_, replay_.comm_});
  }
  bool try_wait(const ScheduleStep& step) const {
    Message& message = replay_.messages_[step.request];
    MPI_Status status;
    int is_done = 0;
    const int error = PMPI_Test(&message.request, &is_done, &status);
    if (is_done == 0 && error == MPI_SUCCESS) return false;
    check_delivery(message.descriptor, static_cast<int>(message.descriptor.size().value), error,
                   status);
    return true;
  }
  void reduce(const ScheduleStep& step) const {
    replay_.reducer_(locate(step.source), locate(step.right_operand), locate(step.target),
                     step.target.length);
  }
  void copy(const ScheduleStep& step) const {
    std::memmove(locate(step.target), locate(step.source),
                 std::min(step.source.bytes(), step.target.bytes()).value);
  }

 private:
  std::byte* locate(const Slice& slice) const {
    return replay_.buffer_addresses_[static_cast<std::size_t>(slice.buffer)] + slice.byte_offset();
  }

  ScheduleReplay& replay_;
};

void ScheduleReplay::start(Buffers buffers, MPI_Comm comm, int tag) {
  buffer_addresses_.resize(first_scratch_index + scratch_starts_.size());
  // The recorded call did not write its input.
  buffer_addresses_[0] = static_cast<std::byte*>(const_cast<void*>(buffers.send));
  buffer_addresses_[1] = static_cast<std::byte*>(buffers.receive);
  for (std::size_t index = 0; index < scratch_starts_.size(); ++index) {
    buffer_addresses_[first_scratch_index + index] = scratch_.data() + scratch_starts_[index];
  }
  comm_ = comm;
  tag_ = tag;
  next_step_ = 0;
}

bool ScheduleReplay::poll() {
  try {
    Backend backend{*this};
    return advance_thread(steps_, next_step_, backend);
  } catch (const Fault&) {
    for (Message& message : messages_) give_up(message.descriptor, message.request);
    throw;
  }
}

void ScheduleReplay::play(Buffers buffers, MPI_Comm comm, int tag, Engine& engine) {
  start(buffers, comm, tag);
  for (Backoff backoff; !poll(); backoff.pause()) {
    if (!engine.is_idle()) engine.poll();
  }
}

}  // namespace collsim::mpi
