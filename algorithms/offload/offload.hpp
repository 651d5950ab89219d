#pragma once

#include <optional>

#include "collsim/core/chain/component.hpp"

namespace collsim::algorithms::offload {

/// The reason with which an offload declines or fails a call after a failure at `stage`.
std::string_view describe_failure(Stage stage);

/// The life cycle that offloads share: set up on first use, agree to start, carry the call out,
/// agree that it went well. No rank acts alone on a failure, and a decline leaves the input whole.
///
/// The agreements and the snapshot of an in-place input cost time, so they are in use only when the
/// component can fail: when a fault is injected into it, or its setting `resilient` is on.
class Offload : public Component {
 public:
  Task serve(Attempt& attempt) const final;

 protected:
  struct SetUpCosts {
    Seconds process;
    Seconds group;
  };

  explicit Offload(Settings& settings) : is_resilient_{settings.flag("resilient", false)} {}

  /// Nothing if it is set up with the communicator, before any call.
  virtual std::optional<SetUpCosts> set_up_costs() const { return std::nullopt; }
  /// Whether it declines a call in which any rank has passed a derived type.
  virtual bool needs_predefined_types(const Facts& /*facts*/) const { return false; }
  /// For a component with transports: has all ranks select the same one, or find none that works.
  virtual Task select_transport(Attempt& /*attempt*/, bool& /*is_ready*/) const { return {}; }
  /// Does the collective, and says how.
  virtual Task carry_out(const Attempt& attempt, std::string_view& how) const = 0;

 private:
  Task set_up(const Attempt& attempt, bool is_guarded, bool& is_ready) const;
  Task carry_out_guarded(Attempt& attempt) const;

  bool is_resilient_;
};

}  // namespace collsim::algorithms::offload
