#pragma once

#include "collsim/scenarios/scenario.hpp"
#include "collsim/scenarios/sweep.hpp"
#include "collsim/support/json/files.hpp"
#include "collsim/workloads/description.hpp"

namespace collsim::scenarios {

/// Sets `point.workload` if the scenario has one, and `point.spec.first_group` to the rank count
/// that it implies, or to zero. The ranks have not been read.
void read_workload(const Section& scenario, Files& files, Point& point);

/// Fits the workload to the point's ranks and platform, and reads its `chain` or `algorithm`.
void complete_workload(const Section& scenario, Files& files, Point& point);

/// Turns the point into one of the calls from `overrides.workload_calls`, and sweeps over those.
void sweep_workload_calls(const Section& scenario, const Overrides& overrides, Point& point);

/// `steps` and `repeat`.
workloads::StepList read_steps(const Section& workload);

/// `algorithm`: a name for all collectives that have it, a library, or an object by collective.
void read_workload_algorithms(const Section& scenario, Point& point);

/// Reads a whole number from `minimum` to `maximum`, and leaves `target` alone if it is absent.
void read_bounded(const Section& section, std::string_view key, int& target, int minimum,
                  int maximum);

}  // namespace collsim::scenarios
