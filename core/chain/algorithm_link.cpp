#include "collsim/core/chain/algorithm_link.hpp"

#include <fmt/core.h>

namespace collsim {
namespace {

Selection selection_of(const Algorithm& algorithm, Settings& settings) {
  Selection selection{algorithm};
  for (const Parameter& parameter : algorithm.parameters) {
    const std::string_view value = settings.text(parameter.name);
    if (value.empty()) continue;
    if (parameter.kind == Parameter::Kind::size) {
      selection.set(parameter.name, settings.size(parameter.name, {}).value);
    } else {
      selection.set_text(parameter.name, value);
    }
  }
  return selection;
}

}  // namespace

AlgorithmLink::AlgorithmLink(std::string_view name, Settings& settings) {
  for (const Algorithm* algorithm : all_algorithms()) {
    if (algorithm->name != name) continue;
    Entry& entry = entries_[static_cast<std::size_t>(algorithm->collective)]
                           [static_cast<std::size_t>(algorithm->communicator)];
    entry.selection = selection_of(*algorithm, settings);
    for (const Precondition& need : algorithm->needs) {
      entry.unmet.push_back(fmt::format("it needs {}", need.description));
    }
  }
}

Component::Traits AlgorithmLink::traits() const {
  Traits traits;
  for (const auto kind : {CommunicatorKind::intra, CommunicatorKind::inter}) {
    const Selection& allreduce = entry_for(Collective::allreduce, kind).selection;
    if (allreduce.algorithm != nullptr && !allreduce.same_bits()) traits.same_bits = false;
  }
  return traits;
}

std::string_view AlgorithmLink::refusal(const Facts& facts, const CallContext& /*context*/) const {
  const Entry& entry = entry_for(facts.collective, facts.communicator);
  const Algorithm* algorithm = entry.selection.algorithm;
  if (algorithm == nullptr) return "this collective has no algorithm of that name";
  const Precondition* unmet = algorithm->unmet_precondition(facts);
  if (unmet != nullptr) return entry.unmet[unmet - algorithm->needs.data()];
  return entry.selection.refusal(facts) ? "an inner algorithm's precondition fails" : "";
}

Task AlgorithmLink::serve(Attempt& attempt) const {
  attempt.serve();
  const Entry& entry = entry_for(attempt.facts.collective, attempt.facts.communicator);
  return run(entry.selection, attempt.comm, attempt.call);
}

}  // namespace collsim
