#pragma once

#include <optional>

#include "collsim/core/schedule/schedule.hpp"
#include "collsim/verify/campaign/shuffled_sampler.hpp"
#include "collsim/verify/case.hpp"

namespace collsim::verify {

/// Nothing if the algorithm has branches or control messages, which the mutations do not handle.
std::optional<Schedule> record_linear_schedule(const CollectiveSpec& spec);

/// The case, served by an algorithm that runs `schedule`, until this is called again.
Case make_replay_case(Case test, const Schedule& schedule);

enum class Mutation : std::uint8_t {
  peer,
  swapped_peers,
  offset,
  length,
  operand_order,
  swapped_steps,
  dropped_wait,
  late_wait,
  dropped_work
};
inline constexpr int mutation_count = static_cast<int>(Mutation::dropped_work) + 1;

/// Changes one step of a random rank. Returns false if that rank has none that `mutation` applies
/// to.
bool mutate_schedule(Schedule& schedule, Mutation mutation, RandomGenerator& generator);

}  // namespace collsim::verify
