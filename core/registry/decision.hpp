#pragma once

#include <cstdint>
#include <string_view>

#include "collsim/core/registry/selection.hpp"

namespace collsim {

/// A step on one rank's way to whoever serves a call, be it the program's or a nested one.
/// The texts last as long as the chain.
struct Decision {
  enum class Kind : std::uint8_t {
    entered,  ///< An algorithm begins. The other kinds are the answers of a chain's components.
    served,
    declined,
    failed,  ///< The call ends in an error.
  };

  Membership membership;
  Collective collective = Collective::barrier;
  int depth = 0;  ///< Zero for the program's own call.
  Kind kind = Kind::entered;
  Selection selection;
  std::string_view component;
  std::string_view note;  ///< How it was served, or why not.
};

}  // namespace collsim
