#pragma once

#include <span>
#include <string_view>

namespace collsim::sim {

/// How long messages take.
enum class Model {
  flow,
  flow_exact,
  loggp,
  loggops,
  simgrid_cm02,
  simgrid_lv08,
  simgrid_smpi,
  simgrid_ib
};

constexpr bool is_flow_model(Model model) {
  return model == Model::flow || model == Model::flow_exact;
}

/// Whether it is one of SimGrid's own.
constexpr bool is_stock(Model model) { return model >= Model::simgrid_cm02; }

/// "flow", "loggp", "simgrid:CM02" and so on, in the order of the enumerators.
std::span<const std::string_view> model_names();

std::string_view name_of(Model model);

/// Ignores letter case. Throws an InputError that suggests the nearest name.
Model model_named(std::string_view name);

}  // namespace collsim::sim
