#include "collsim/platform/sharp.hpp"

#include <array>

#include "collsim/support/spelling.hpp"

namespace collsim::platform {

Sharp sharp_generation(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>({"switch_ib2", "quantum", "quantum2"});
  constexpr auto generations = std::to_array<Sharp>(
      {{.payload = Bytes{256}, .streams = false}, {}, {.streaming_lock = Sharp::Lock::per_port}});
  return generations[index_of_name("generation of SHARP", name, names)];
}

}  // namespace collsim::platform
