#pragma once

#include <map>
#include <vector>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/verify/inspector.hpp"
#include "collsim/verify/range_set.hpp"

namespace collsim::verify {

/// Checks a barrier: a chain of messages must lead from each peer's entry to each rank's exit.
/// Only sends that reach receives count, since an eager send waits for nobody.
class Causality final : public Inspector {
 public:
  explicit Causality(const CollectiveSpec& spec);

  void on_aggregator(EndpointId aggregator, const Plan& plan) override;
  void on_post(EndpointId rank, sim::Message& message) override;
  void on_deliver(const sim::Message& send, const sim::Message& receive) override;
  void on_release(EndpointId rank, const sim::Message& message) override;
  void on_fork(EndpointId rank, BranchId parent, int branches) override;
  void on_join(EndpointId rank, BranchId parent, int branches) override;
  std::optional<Failure> conclude() override;

 private:
  RangeSet& heard_by(EndpointId rank, int branch_id);

  const CollectiveSpec& spec_;
  std::vector<RangeSet> heard_;
  std::map<std::pair<EndpointId, int>, RangeSet> heard_in_branch_;
  std::vector<Location> last_step_;
  std::vector<RangeSet> carried_;  ///< By each open transfer, at its note.
  std::vector<std::uint32_t> spare_notes_;
};

}  // namespace collsim::verify
