#include "collsim/study/simulated/approximation.hpp"

#include <exception>

namespace collsim::study {

bool may_omit_steps(const scenarios::Point& point) {
  // The steps that run could miss a pause, or the largest block.
  return (point.model == sim::Model::flow || point.model == sim::Model::loggp) &&
         point.noise.pause == Seconds{} && point.spec.counts.empty() &&
         point.spec.spread == Spread::equal;
}

bool may_use_symmetry(const scenarios::Point& point) {
  // Hashed routes load no two links alike.
  return point.model == sim::Model::flow && point.communicators.count == 1 &&
         point.platform.routing.policy != platform::Routing::Policy::ecmp &&
         !std::holds_alternative<platform::XmlFile>(point.platform.topology);
}

std::optional<sim::ExtrapolationPlan> find_extrapolation_plan(const scenarios::Point& point) {
  if (!may_omit_steps(point)) return std::nullopt;
  try {
    return sim::plan_extrapolation(point.spec);
  } catch (const std::exception&) {
    // Planning runs ranks without their peers. If the error is real, the full run reports it.
    return std::nullopt;
  }
}

std::string describe_approximation(std::string_view omitted_steps, bool has_approximate_rates) {
  std::string text{omitted_steps};
  if (!has_approximate_rates) return text;
  return text + (text.empty() ? "" : ", with ") + "link sharing solved approximately";
}

}  // namespace collsim::study
