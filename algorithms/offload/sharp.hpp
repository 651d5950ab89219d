#pragma once

#include "collsim/core/chain/component.hpp"

namespace collsim::algorithms::offload {

/// Reduction in the switches, for the `sharp` component and for UCC's transport of that name.
class SharpTrees {
 public:
  /// Reads the setting `streaming`.
  explicit SharpTrees(Settings& settings) : may_stream_{settings.flag("streaming", true)} {}

  std::string_view refusal(const Facts& facts, const CallContext& context) const;
  /// Whether a call would go on a streaming tree.
  bool streams(const Facts& facts, const CallContext& context) const;
  Task carry_out(const Attempt& attempt, std::string_view& how) const;

 private:
  bool may_stream_;
};

/// The bytes of all blocks together.
Bytes total_size(const Facts& facts);

}  // namespace collsim::algorithms::offload
