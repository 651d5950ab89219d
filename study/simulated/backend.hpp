#pragma once

#include "collsim/study/backend.hpp"

namespace collsim::study {

/// The `sim` Backend: checks and times each point in a forked worker.
void run_simulated(const Scenario& scenario, std::span<const std::size_t> points,
                   const RunSettings& settings, const RunListener& listener);

}  // namespace collsim::study
