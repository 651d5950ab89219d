#include "collsim/scenarios/point.hpp"

#include "collsim/core/chain/chain.hpp"
#include "collsim/scenarios/workload_point.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::scenarios {

void Point::reseed_for(int repeat) {
  if (repeat == 0) return;
  for (std::uint64_t* seed : {&placement.seed, &arrivals.seed, &noise.seed}) {
    *seed = mix(*seed, repeat);
  }
  platform::Routing& routing = platform.routing;
  if (routing.policy == platform::Routing::Policy::ecmp) routing.seed = mix(routing.seed, repeat);
}

Row Point::blank_row() const {
  Row row{.index = index,
          .point = coordinates,
          .variant = variant,
          .collective = spec.collective,

          .communicator = spec.communicator(),
          .algorithm = spec.chain ? to_string(ChainText{spec.chain->text().links})
                                  : std::string{spec.selection.name()},
          .parameters = parameters_of(spec.selection),
          .ranks = spec.ranks(),
          .size = size,
          .calls = spec.calls};
  // A library is one series of a study, whichever algorithm it chooses at a point.
  if (library) {
    row.algorithm = library->library->name;
    row.parameters.clear();
    for (const auto& [option, text] : library->options) row.parameters.push_back({option, text});
  }
  if (workload) {
    row.workload = get_workload_name(workload->description);
    row.conditions = "workload";
    if (!spec.chain) row.algorithm = workload->algorithm_name;
  }
  return row;
}

}  // namespace collsim::scenarios
