#include <memory>
#include <mutex>
#include <set>

#include "collsim/algorithms/auto/rules.hpp"
#include "collsim/core/algorithm.hpp"
#include "collsim/core/registry/selection.hpp"

namespace collsim::algorithms {
namespace {

struct Choices {
  Selection first;
  Selection otherwise;
};

/// A rule's names are looked up when it first serves, as a process uses few of the rules.
const Choices& choices_of(const Rule& rule) {
  struct Entry {
    std::once_flag is_read;
    std::unique_ptr<Choices> choices;
  };
  static std::vector<Entry> entries(all_rules().size());
  Entry& entry = entries[&rule - all_rules().data()];
  std::call_once(entry.is_read, [&] {
    const auto read = [&](std::string_view text) {
      return text.empty() ? Selection{}
                          : parse_selection(rule.collective, kind_of(rule.layout), text);
    };
    entry.choices = std::make_unique<Choices>(Choices{read(rule.choice), read(rule.otherwise)});
  });
  return *entry.choices;
}

Task automatic(Comm comm, Invocation call) {
  const Facts facts = facts_of(call, comm);
  const SelectionFeatures features{facts};
  const auto covers_it = [&](const Rule& rule) { return rule.covers(features.measures); };
  const auto& [first, otherwise] =
      choices_of(*std::ranges::find_if(rules_for(call.collective, features.layout), covers_it));
  return run(first.algorithm->unmet_precondition(facts) == nullptr ? first : otherwise, comm, call);
}

std::vector<Bytes> thresholds_of(Collective collective, CommunicatorKind kind) {
  std::set<Bytes> sizes;
  for (const Layout layout : all_layouts) {
    if (kind_of(layout) != kind) continue;
    for (const Rule& rule : rules_for(collective, layout)) {
      const Count size = rule.at_most[static_cast<std::size_t>(Measure::size)];
      if (size != any) sizes.insert(Bytes{size});
    }
  }
  return {sizes.begin(), sizes.end()};
}

std::vector<Registration> register_all() {
  std::vector<Registration> registrations;
  for (const CommunicatorKind kind : {CommunicatorKind::intra, CommunicatorKind::inter}) {
    for (const Collective collective : all_collectives()) {
      if (!is_defined_on(collective, kind)) continue;
      const Registration registration{
          automatic,
          {.name = automatic_name,
           .serves = {{collective}},
           .communicator = kind,
           .summary = "Picks another algorithm by the ranks, their nodes, the size and the op.",
           .same_bits = collective == Collective::allreduce,
           .thresholds = thresholds_of(collective, kind)}};
      registrations.push_back(registration);
    }
  }
  return registrations;
}

const std::vector<Registration> registrations = register_all();

}  // namespace
}  // namespace collsim::algorithms
