#include "collsim/sim/network/model.hpp"

#include <array>

#include "collsim/support/spelling.hpp"

namespace collsim::sim {

std::span<const std::string_view> model_names() {
  static constexpr auto names =
      std::to_array<std::string_view>({"flow", "flow_exact", "loggp", "loggops", "simgrid:CM02",
                                       "simgrid:LV08", "simgrid:SMPI", "simgrid:IB"});
  return names;
}

std::string_view name_of(Model model) { return model_names()[static_cast<std::size_t>(model)]; }

Model model_named(std::string_view name) {
  return static_cast<Model>(index_of_name("model", name, model_names()));
}

}  // namespace collsim::sim
