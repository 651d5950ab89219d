#include "collsim/tuning/settings.hpp"

#include <algorithm>

namespace collsim::tuning {
namespace {

/// More segments than this gain little and take long to simulate.
constexpr Count max_segments = 256;

std::vector<Count> likely_values(const Parameter& parameter, Bytes size) {
  if (parameter.kind == Parameter::Kind::number) return {2, 4, 8};
  std::vector<Count> segments{0};
  for (const Bytes segment : {kibibytes(8), kibibytes(64), mebibytes(1), mebibytes(16)}) {
    if (segment < size && size <= segment * max_segments) segments.push_back(segment.value);
  }
  return segments;
}

}  // namespace

bool has_need(const Algorithm& algorithm, const Precondition& need) {
  return std::ranges::contains(algorithm.needs, need.description, &Precondition::description);
}

bool is_composed(const Algorithm& algorithm) {
  return algorithm.name == "reduce_bcast" || algorithm.name == "gather_bcast" ||
         algorithm.name == "reduce_then_scatter" || algorithm.name == "allgather_reduce" ||
         std::ranges::contains(algorithm.parameters, Parameter::Kind::algorithm, &Parameter::kind);
}

std::optional<Count> value_of(const Selection& selection, std::string_view parameter) {
  const auto& parameters = selection.algorithm->parameters;
  const auto found = std::ranges::find(parameters, parameter, &Parameter::name);
  if (found == parameters.end()) return std::nullopt;
  return selection.values.at(found - parameters.begin());
}

std::vector<Selection> settings_of(const Algorithm& algorithm, Bytes size,
                                   std::initializer_list<std::string_view> parameters) {
  std::vector<Selection> settings{Selection{algorithm}};
  for (const Parameter& parameter : algorithm.parameters) {
    if (!std::ranges::contains(parameters, parameter.name)) continue;
    std::vector<Selection> widened;
    for (Selection selection : settings) {
      for (const Count value : likely_values(parameter, size)) {
        if (value < parameter.minimum || value > parameter.maximum) continue;
        selection.set(parameter.name, value);
        widened.push_back(selection);
      }
    }
    if (!widened.empty()) settings = std::move(widened);
  }
  return settings;
}

}  // namespace collsim::tuning
