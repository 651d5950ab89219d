#include "collsim/audit/grouping.hpp"

#include <algorithm>
#include <map>

namespace collsim::audit {
namespace {

using verify::Case;

/// The layouts that break so many collectives that the fault must be in the datatype engine.
std::vector<Traits> find_broken_layouts(const std::vector<Cause>& causes) {
  constexpr std::size_t min_collectives = 3;
  std::map<unsigned long, std::set<Collective>> broken;
  for (const Cause& cause : causes)
    broken[layout_of(cause.shrunk.test).to_ulong()].insert(cause.shrunk.test.spec.collective);
  std::vector<Traits> layouts;
  for (const auto& [layout, collectives] : broken) {
    if (layout != 0 && collectives.size() >= min_collectives) layouts.emplace_back(layout);
  }
  return layouts;
}

/// The neighbourhood collectives share the code that matches edges, and few ranks add traits, such
/// as self edges, that a failure does not need.
bool shares_neighborhood_defect(const Case& general, const Case& special) {
  const Traits traits = traits_of(general);
  if (!is_neighborhood(special.spec.collective) || !includes(traits_of(special), traits))
    return false;
  return general.native.freed_early != FreedObject::none ||
         (is_neighborhood(general.spec.collective) && general.mode == special.mode &&
          has(traits, Trait::repeated_edges));
}

/// Two causes in one collective that need the same traits differ only in their thresholds or mode.
bool look_alike(const Cause& a, const Cause& b, const std::vector<Traits>& broken_layouts) {
  const Case& first = a.shrunk.test;
  Case second = b.shrunk.test;
  if (!can_share_defect(a.shrunk.failure.kind, b.shrunk.failure.kind)) return false;
  if (!a.kernels.empty() && !b.kernels.empty()) return share_kernel_family(first, second);
  if (std::ranges::contains(broken_layouts, layout_of(first)) &&
      includes(layout_of(second), layout_of(first)))
    return true;
  if (shares_neighborhood_defect(first, second)) return true;
  second.mode = first.mode;
  // Collectives share the code that keeps a request's objects alive.
  if (first.native.freed_early != FreedObject::none && traits_of(first) == traits_of(second))
    return true;
  if (!share_entry(first, second)) return false;
  if (traits_of(first).none()) {
    return contains(first, second) && contains(second, first) &&
           symptom_of(a.shrunk.failure) == symptom_of(b.shrunk.failure);
  }
  return contains(second, first) ||
         (traits_of(first) == traits_of(second) &&
          (kernel_name(first).empty() || share_kernel_family(first, second)));
}

}  // namespace

bool can_share_defect(FaultKind a, FaultKind b) {
  const auto classify = [](FaultKind kind) {
    return symptom_of(kind) == Symptom::crash ? Symptom::wrong_result : symptom_of(kind);
  };
  return classify(a) == classify(b);
}

std::vector<CauseGroup> group_causes(std::vector<Cause> causes) {
  const std::vector<Traits> broken_layouts = find_broken_layouts(causes);
  // The most general cause speaks for its group, and a kernel's is shown in an allreduce.
  std::ranges::stable_sort(causes, {}, [](const Cause& cause) {
    const Case& test = cause.shrunk.test;
    const bool is_other_reduction =
        !cause.kernels.empty() && test.spec.collective != Collective::allreduce;
    return std::tuple{traits_of(test).count(), is_other_reduction, test.mode};
  });
  std::vector<CauseGroup> groups;
  for (const Cause& cause : causes) {
    auto group = std::ranges::find_if(groups, [&](const CauseGroup& each) {
      return look_alike(each.first, cause, broken_layouts);
    });
    if (group == groups.end()) group = groups.insert(group, {cause});
    const Case& first = group->first.shrunk.test;
    const std::vector<std::string> implied{to_string(first), kernel_name(first),
                                           function_name(first.spec.collective, first.mode)};
    const auto add_name = [&](const std::string& name) {
      if (!std::ranges::contains(implied, name) && !std::ranges::contains(group->also, name))
        group->also.push_back(name);
    };
    const Case& own = cause.shrunk.test;
    if (cause.kernels.empty()) add_name(to_string(own));
    std::ranges::for_each(cause.kernels, add_name);
    for (const std::string& function : cause.functions) {
      // A case names its own function.
      if (!cause.kernels.empty() || function != function_name(own.spec.collective, own.mode))
        add_name(function);
    }
  }
  return groups;
}

}  // namespace collsim::audit
