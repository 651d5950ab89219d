#pragma once

#include <optional>
#include <vector>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/call/step_limiter.hpp"
#include "collsim/verify/budget.hpp"
#include "collsim/verify/hazards/footprints.hpp"
#include "collsim/verify/hazards/in_flight.hpp"
#include "collsim/verify/heartbeat.hpp"
#include "collsim/verify/inspector.hpp"

namespace collsim::verify {

/// Stops an algorithm at a step that is illegal, or whose effect could depend on timing. With no
/// such step, one run stands for every interleaving. The other checks rely on this one going first.
class Hazards final : public Inspector {
 public:
  /// `budget` also pays for what the executor keeps for each rank and open transfer.
  void reset(const CollectiveSpec& spec, Budget& budget, const Heartbeat& heartbeat);

  void on_begin(EndpointId rank, const Call& call, const Plan& plan) override;
  void on_aggregator(EndpointId aggregator, const Plan& plan) override;
  void on_post(EndpointId rank, sim::Message& message) override;
  void on_release(EndpointId rank, const sim::Message& message) override;
  void on_reduce(const Step& step, const Slice& left, const Slice& right,
                 const Slice& result) override;
  void on_copy(const Step& step, const Slice& from, const Slice& to) override;
  void on_allocate(EndpointId rank, BufferId buffer, Bytes size) override;
  void on_join(EndpointId rank, BranchId parent, int branches) override;
  void on_decision(const Step& step, const Decision& decision) override;

 private:
  struct RankState {
    std::vector<Bytes> buffer_sizes;
    InFlight sends;
    InFlight receives;
  };

  void touch(const Step& step, const Slice& slice, Access access);
  void count_step(Location where, Count weight = 1);

  std::vector<RankState> ranks_;
  Footprints footprints_;
  Budget* budget_ = nullptr;
  const Heartbeat* heartbeat_ = nullptr;
  std::int32_t unit_ = 1;
  bool has_op_ = false;
  std::optional<StepLimiter> step_limiter_;
};

}  // namespace collsim::verify
