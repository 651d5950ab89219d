#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "collsim/scenarios/keys.hpp"
#include "collsim/scenarios/read_point.hpp"
#include "collsim/support/text.hpp"

namespace collsim::scenarios {
namespace {

using platform::Placement;

constexpr auto policy_names = keys::of("block", "cyclic", "random");

void read_groups(const Section& scenario, bool has_default_ranks, CollectiveSpec& spec) {
  const Value& object = scenario.object();
  const bool has_groups = object.find("groups") && !object.is_set_later("ranks", "groups") &&
                          !object.is_set_later("workload", "groups");
  if (has_groups && object.find("ranks") && !object.is_set_later("groups", "ranks")) {
    scenario.fail("/groups", R"(give "ranks" or "groups", not both)");
  }
  if (has_groups) {
    std::vector<int> sizes;
    scenario.read("groups", sizes);
    if (sizes.size() != 2 || std::ranges::min(sizes) < 1) {
      scenario.fail("/groups", "give the sizes of two groups, each at least 1, such as [4, 3]");
    }
    spec.first_group = sizes[0];
    spec.second_group = sizes[1];
  } else if (has_default_ranks) {
    scenario.read("ranks", spec.first_group);
  } else {
    scenario.require("ranks", spec.first_group, "64");
  }
  const Count ranks = Count{spec.first_group} + spec.second_group;
  if (ranks < 1 || ranks > max_ranks) {
    scenario.fail(has_groups ? "/groups" : "/ranks",
                  fmt::format("a call has from 1 to {} ranks, not {}", max_ranks, ranks));
  }
}

void read_placement(const Section& scenario, Files& files, HostContext context,
                    Placement& placement) {
  auto policy = scenario.list("placement", [](const Value& list) { return list[0].is_number(); });
  std::optional<Value> hosts;
  if (policy && policy->is_list()) {
    hosts = std::exchange(policy, std::nullopt);
  } else if (policy && policy->is_object()) {
    policy->allow_keys(keys::placement);
    const Section section = scenario.inner("placement", *policy);
    policy = section.one("policy");
    hosts = section.list("hosts");
    if (policy.has_value() == hosts.has_value()) {
      section.fail("", R"(give either "policy" or "hosts")");
    }
    section.read("seed", placement.seed);
  }
  if (policy) {
    placement.policy = static_cast<Placement::Policy>(policy->choice("placement", policy_names));
  } else if (hosts) {
    placement.policy = Placement::Policy::list;
    read_hosts(*hosts, files, context, placement);
  }
}

}  // namespace

void read_ranks(const Section& scenario, Files& files, HostNames names, Point& point) {
  constexpr int absent = std::numeric_limits<int>::min();
  int ranks_per_node = absent;
  scenario.read("ranks_per_node", ranks_per_node);
  if (ranks_per_node != absent) point.placement.ranks_per_node = ranks_per_node;
  if (point.placement.ranks_per_node < 1) scenario.fail("/ranks_per_node", "must be at least 1");
  read_placement(scenario, files, {names, ranks_per_node != absent}, point.placement);
  read_groups(scenario, point.workload && point.spec.first_group > 0, point.spec);
}

void read_communicators(const Section& scenario, Point& point) {
  Communicators& communicators = point.communicators;
  CollectiveSpec& spec = point.spec;
  communicators.processes = spec.ranks();
  scenario.read("communicators", communicators.count);
  scenario.read("interleaved", communicators.interleaved);
  if (communicators.count < 1 || communicators.count > max_ranks / communicators.processes) {
    scenario.fail("/communicators",
                  fmt::format("give at least 1, with at most {} ranks in all", max_ranks));
  }

  const auto collective = scenario.object().find("collective");
  const auto set = scenario.section("active_set", keys::active_set);
  if (!collective || !collective->is_text() ||
      !equal_ignoring_case(collective->text(), shmem_reduce_name)) {
    if (set && !scenario.object().is_set_later("collective", "active_set")) {
      set->fail("",
                fmt::format(R"(only the collective "{}" has an active set)", shmem_reduce_name));
    }
    return;
  }
  if (spec.second_group > 0)
    scenario.fail("/groups", R"(OpenSHMEM has no groups; give its PEs as "ranks")");
  ActiveSet& active = communicators.active_set.emplace(ActiveSet{.size = spec.ranks()});
  if (!set) return;
  set->read("start", active.start);
  set->read("log_stride", active.log_stride);
  set->require("size", active.size, "8");
  spec.first_group =
      set->object().blame([&] { return active.group_among(communicators.processes).size; });
}

}  // namespace collsim::scenarios
