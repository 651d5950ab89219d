#include "collsim/platform/wiring.hpp"

#include <fmt/format.h>

#include "collsim/support/mix.hpp"

namespace collsim::platform {

std::uint64_t hash_connection(const RouteKey& key) {
  return mix(mix(key.from, key.to), mix(key.connection, key.path));
}

std::string Wiring::link_name(LinkId id) const {
  const auto [from, to, cable] = ends(id);
  return fmt::format("{}>{}{}", node_name(from), node_name(to),
                     cable == 0 ? "" : fmt::format("#{}", cable + 1));
}

}  // namespace collsim::platform
