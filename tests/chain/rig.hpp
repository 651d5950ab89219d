#pragma once

#include <string>

#include "collsim/platform/placement.hpp"
#include "collsim/scenarios/communicators.hpp"
#include "collsim/sim/executor/simulate.hpp"
#include "collsim/sim/network/cluster.hpp"
#include "collsim/verify/case.hpp"

namespace collsim {

/// Times a case, on as many communicators as asked, with one rank on each host.
inline sim::Timing time_on(const platform::Description& platform, const std::string& case_text,
                           scenarios::Communicators communicators = {}) {
  const verify::Case test = verify::parse_case(case_text);
  sim::Cluster cluster{platform, sim::Model::flow};
  communicators.processes = test.spec.ranks();
  const auto hosts = communicators.hosts_of_ranks(
      platform::place({}, communicators.count * communicators.processes, cluster.host_count()));
  const auto network = cluster.new_network();
  return sim::simulate(scenarios::make_specs(test.spec, platform, hosts),
                       {network.get(), platform.costs, hosts}, test.mode);
}

}  // namespace collsim
