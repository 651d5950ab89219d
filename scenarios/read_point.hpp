#pragma once

#include "collsim/core/chain/chain.hpp"
#include "collsim/scenarios/point.hpp"
#include "collsim/scenarios/read_hosts.hpp"
#include "collsim/scenarios/sweep.hpp"
#include "collsim/support/json/files.hpp"

// The parts of a scenario other than its platform. Each fills in its share of a point.
namespace collsim::scenarios {

/// What a scenario calls an OpenSHMEM reduction. It is served, and reported, as an allreduce.
inline constexpr std::string_view shmem_reduce_name = "shmem_reduce";

/// `ranks` or `groups`, `ranks_per_node` and `placement`.
void read_ranks(const Section& scenario, Files& files, HostNames names, Point& point);

/// `arrivals`, `noise` and `repeats`. The ranks must have been read.
void read_timing(const Section& scenario, Point& point);

/// `communicators`, `interleaved`, and the `active_set` of an OpenSHMEM reduction. The ranks must
/// have been read; with an active set they become its members.
void read_communicators(const Section& scenario, Point& point);

/// `chain` and `faults`, as they are written.
ChainText read_chain_text(const Section& scenario);
/// Gives the spec its chain, if it is to have one and not an algorithm.
bool read_chain(const Section& scenario, Point& point);

/// The collective, its arguments and its algorithm. The ranks must have been read.
void read_call(const Section& scenario, Point& point);

}  // namespace collsim::scenarios
