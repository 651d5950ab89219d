#include "collsim/cli/unfired_faults.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "collsim/algorithms/offload/offload.hpp"
#include "collsim/core/chain/chain.hpp"

namespace collsim::cli {

std::vector<std::string> list_unfired_faults(const scenarios::Scenario& scenario,
                                             std::span<const Row> rows, bool has_plugins) {
  if (!scenario.may_have_faults()) return {};
  std::map<std::string, bool> has_fired;
  for (const Row& row : rows) {
    const auto chain = scenario.point(row.index).spec.chain;
    if (!chain || (!row.time && row.dispatch_result.error.empty())) continue;
    for (const Injection& fault : chain->text().faults) {
      const std::string_view reason = algorithms::offload::describe_failure(fault.stage);
      const auto is_caused_by_fault = [&](const Decline& decline) {
        // A transport reports a fault at any stage up to init as one at init.
        if (decline.component == fault.component + '/' + fault.transport)
          return decline.reason == algorithms::offload::describe_failure(Stage::init);
        return decline.component == fault.component && (has_plugins || decline.reason == reason);
      };
      has_fired[to_string(fault)] |=
          (fault.stage == Stage::error && !row.dispatch_result.error.empty()) ||
          std::ranges::any_of(row.dispatch_result.declined, is_caused_by_fault);
    }
  }
  std::vector<std::string> sentences;
  for (const auto& [fault, fired] : has_fired) {
    if (fired) continue;
    sentences.push_back(fmt::format(
        "the fault {} has no effect: no call reaches that stage of that component", fault));
  }
  return sentences;
}

}  // namespace collsim::cli
