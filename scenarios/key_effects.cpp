#include "collsim/scenarios/key_effects.hpp"

#include <algorithm>
#include <initializer_list>

#include <fmt/format.h>

#include "collsim/core/chain/chain.hpp"

namespace collsim::scenarios {
namespace {

bool can_use_sharp(const Point& point) {
  if (point.library) return point.library->library->name == "nccl";
  if (const Algorithm* algorithm = point.spec.selection.algorithm;
      algorithm != nullptr && algorithm->uses_rail_switches) {
    return true;
  }
  return point.spec.chain && point.spec.chain->traits().uses_switches &&
         std::ranges::any_of(point.spec.chain->text().links,
                             [](const LinkText& link) { return link.name != "fca"; });
}

/// Whether a rank that is alone on its node can be slowed by the node's memory.
bool can_one_rank_saturate_memory(const platform::Description& description) {
  const platform::HostCosts& costs = description.costs;
  return description.inner && description.inner->total_bandwidth &&
         *description.inner->total_bandwidth <
             std::max(costs.copy_rate, costs.reduce_rate * platform::HostCosts::reduction_traffic);
}

}  // namespace

void KeyEffects::record(const std::string& key, bool has_no_effect, std::string_view reason) {
  std::string_view& known = reasons_.try_emplace(key, reason).first->second;
  if (!has_no_effect) known = {};
}

void KeyEffects::add_point(const Point& point, const Value& scenario, const Value& platform) {
  constexpr std::string_view platform_prefix = "platform.";
  std::vector<std::string_view> swept_platform_keys;
  for (const Coordinate& coordinate : point.coordinates) {
    const std::string_view key = coordinate.key;
    if (key.starts_with(platform_prefix))
      swept_platform_keys.push_back(key.substr(platform_prefix.size()));
  }
  const auto record_platform_keys = [&](std::initializer_list<std::string_view> keys,
                                        bool has_no_effect, std::string_view reason) {
    for (const std::string_view key : keys) {
      if (platform.find(key) || std::ranges::contains(swept_platform_keys, key))
        record(std::string{platform_prefix}.append(key), has_no_effect, reason);
    }
  };
  const bool is_one_call = !scenario.find("workload");
  const bool is_listed = point.placement.policy == platform::Placement::Policy::list;
  const bool has_own_nodes = !is_listed && point.placement.ranks_per_node == 1;
  const bool is_on_one_node =
      !is_listed && point.platform.inner && point.processes() <= point.placement.ranks_per_node;
  const bool ignores_links = point.model == sim::Model::loggp;

  record_platform_keys({"sharp"}, is_one_call && !can_use_sharp(point),
                       R"(only a "chain" with "sharp" or "ucc" uses the switches)");
  record_platform_keys({"page_fault_rate"}, !point.library,
                       R"(only a library's algorithms, such as "openmpi", allocate memory)");
  record_platform_keys({"reduce_rate"}, is_one_call && !is_reduction(point.spec.collective),
                       "no collective of the scenario reduces");
  record_platform_keys({"loggops"}, sim::name_of(point.model) != "loggops",
                       "only the loggops model reads it");
  record_platform_keys({"inner"}, has_own_nodes && !can_one_rank_saturate_memory(point.platform),
                       R"(no ranks share a node; raise "ranks_per_node")");
  constexpr std::string_view one_node = R"(all ranks are on one node, and use "inner")";
  record_platform_keys({"bandwidth", "latency", "rails", "nics", "message_rate", "handshake",
                        "protocols", "size_factors", "slow_links", "background"},
                       is_on_one_node, one_node);
  record_platform_keys(
      {"up", "parallel", "routing"}, ignores_links || is_on_one_node,
      ignores_links ? "under the loggp model, links are never contended" : one_node);

  if (scenario.find("seed")) {
    const bool may_draw = scenario.find("placement") || scenario.find("arrivals") ||
                          scenario.find("noise") || scenario.find("counts") ||
                          point.platform.routing.policy == platform::Routing::Policy::ecmp;
    record("seed", !may_draw, "no placement, arrivals, noise or routes are random");
  }
}

std::vector<std::string> KeyEffects::list_keys_without_effect() const {
  std::vector<std::string> sentences;
  for (const auto& [key, reason] : reasons_) {
    if (!reason.empty()) sentences.push_back(fmt::format("{} has no effect: {}", key, reason));
  }
  return sentences;
}

}  // namespace collsim::scenarios
