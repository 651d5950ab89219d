#include "verify/mutations.hpp"

#include "collsim/core/schedule/interpreter.hpp"
#include "collsim/sim/analysis/schedule_recorder.hpp"

namespace collsim::verify {
namespace {

using Kind = ScheduleStep::Kind;

const Schedule* replayed_schedule = nullptr;

// A recorded step's peer is an endpoint, of either group on an inter-communicator.
Task replay_schedule(Comm group, Invocation /*call*/) {
  const EndpointId self = group.membership().local[group.rank()];
  const Group everyone{static_cast<int>(replayed_schedule->size())};
  return run_schedule({group.endpoint(), {everyone, everyone, self}}, &(*replayed_schedule)[self]);
}

std::vector<Slice*> list_operands(ScheduleStep& step) {
  if (step.kind == Kind::send) return {&step.source};
  if (step.kind == Kind::receive) return {&step.target};
  if (step.kind == Kind::copy) return {&step.source, &step.target};
  return {&step.source, &step.right_operand, &step.target};
}

bool is_applicable(Mutation mutation, Kind kind) {
  const bool is_transfer = kind == Kind::send || kind == Kind::receive;
  const bool is_work = kind == Kind::reduce || kind == Kind::copy;
  switch (mutation) {
    case Mutation::peer:
    case Mutation::swapped_peers:
      return is_transfer;
    case Mutation::offset:
    case Mutation::length:
    case Mutation::swapped_steps:
      return is_transfer || is_work;
    case Mutation::operand_order:
      return kind == Kind::reduce;
    case Mutation::dropped_wait:
    case Mutation::late_wait:
      return kind == Kind::wait;
    case Mutation::dropped_work:
      break;
  }
  return is_work;
}

}  // namespace

std::optional<Schedule> record_linear_schedule(const CollectiveSpec& spec) {
  Recording recording = sim::record_schedule(spec);
  if (recording.fault) throw Fault{*recording.fault};
  const auto has_branches = [](const RankSchedule& rank) { return rank.threads.size() > 1; };
  if (recording.has_control_messages || std::ranges::any_of(recording.schedule, has_branches)) {
    return std::nullopt;
  }
  return std::move(recording.schedule);
}

Case make_replay_case(Case test, const Schedule& schedule) {
  static const Algorithm algorithm{{.name = "replay"}, {}, {}, AlgorithmFunction{replay_schedule}};
  replayed_schedule = &schedule;
  test.spec.selection = Selection{algorithm};
  return test;
}

bool mutate_schedule(Schedule& schedule, Mutation mutation, RandomGenerator& generator) {
  RankSchedule& rank = schedule[generator.below(schedule.size())];
  if (rank.threads.empty()) return false;
  std::vector<ScheduleStep>& steps = rank.threads[0];
  std::vector<ScheduleStep*> candidates;
  for (ScheduleStep& step : steps) {
    if (is_applicable(mutation, step.kind)) candidates.push_back(&step);
  }
  if (candidates.empty()) return false;
  ScheduleStep& step = *generator.one_of(candidates);
  ScheduleStep& other = *generator.one_of(candidates);
  const std::vector<Slice*> operands = list_operands(step);
  const Count delta = generator.below(2) == 0 ? 1 : -1;
  switch (mutation) {
    case Mutation::peer:
      step.peer = static_cast<EndpointId>((step.peer + schedule.size() + delta) % schedule.size());
      break;
    case Mutation::swapped_peers:
      std::swap(step.peer, other.peer);
      break;
    case Mutation::offset: {
      Slice& slice = *generator.one_of(operands);
      slice.offset += delta * (generator.below(2) == 0 ? 1 : slice.length);
      break;
    }
    case Mutation::length:
      for (Slice* slice : operands) slice->length += delta;
      break;
    case Mutation::operand_order:
      std::swap(step.source, step.right_operand);
      break;
    case Mutation::swapped_steps:
      if (&step != steps.data()) std::swap(step, *(&step - 1));
      break;
    case Mutation::late_wait:
      std::rotate(&step, &step + 1, steps.data() + steps.size());
      break;
    case Mutation::dropped_wait:
    case Mutation::dropped_work:
      step = {};
      break;
  }
  return true;
}

}  // namespace collsim::verify
