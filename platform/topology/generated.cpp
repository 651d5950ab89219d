#include "collsim/platform/topology/generated.hpp"

#include <algorithm>
#include <stdexcept>

namespace collsim::platform {

std::uint32_t pick_third_index(std::uint32_t one, std::uint32_t other, std::uint32_t count,
                               std::uint64_t hash) {
  auto index = static_cast<std::uint32_t>(hash % (count - 2));
  if (index >= std::min(one, other)) ++index;
  if (index >= std::max(one, other)) ++index;
  return index;
}

std::unique_ptr<GeneratedWiring> generate_wiring(const Description& description) {
  return std::visit(
      [&](const auto& shape) -> std::unique_ptr<GeneratedWiring> {
        if constexpr (requires { shape.make_wiring(description.link, description.nics); }) {
          return shape.make_wiring(description.link, description.nics);
        } else if constexpr (requires { shape.make_wiring(description.link); }) {
          return shape.make_wiring(description.link);
        }
        throw std::logic_error{"only SimGrid can build the wiring of an XML file"};
      },
      description.topology);
}

}  // namespace collsim::platform
