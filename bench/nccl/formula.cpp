// Prints the time in seconds that NCCL's own tuning formula gives for each point of a scenario, or
// `nan` for a collective that the formula does not cover.

#include <cmath>
#include <cstdio>
#include <stdexcept>

#include <fmt/format.h>

#include "collsim/libraries/nccl/library.hpp"
#include "collsim/scenarios/scenario.hpp"

int main(int argc, char** argv) try {
  namespace nccl = collsim::libraries::nccl;
  if (argc != 2) throw std::invalid_argument{"usage: nccl_formula SCENARIO.json"};
  const collsim::scenarios::Scenario scenario{argv[1]};
  for (std::size_t index = 0; index < scenario.size(); ++index) {
    const collsim::scenarios::Point point = scenario.point(index);
    const auto job = nccl::make_job(point.spec, point.platform);
    const auto choice = nccl::find_choice(point.spec.selection.name());
    const auto time = job && choice ? nccl::estimate_time(*job, *choice) : std::nullopt;
    fmt::print("{}\n", time ? time->value : NAN);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
