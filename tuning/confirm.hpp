#pragma once

#include "collsim/mpi/launcher/launcher.hpp"
#include "collsim/tuning/search.hpp"

namespace collsim::tuning {

/// Times each outcome's rule and the default on real MPI, and removes from `outcomes` the rules
/// that are slower, fail or cannot be timed. Returns a report. The trial rules file is written
/// beside `output_path`, where the ranks can read it. Throws InputError.
std::string confirm_rules(const Target& target, const scenarios::Scenario& scenario,
                          std::span<Outcome> outcomes, const mpi::LaunchOptions& options,
                          const std::string& output_path);

}  // namespace collsim::tuning
