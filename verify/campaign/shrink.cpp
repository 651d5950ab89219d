#include "collsim/verify/campaign/shrink.hpp"

#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "collsim/core/chain/chain.hpp"
#include "collsim/support/error.hpp"
#include "collsim/verify/campaign/topologies.hpp"
#include "collsim/verify/reference/user_ops.hpp"

namespace collsim::verify {
namespace {

/// From the smallest up, and ever closer to `value`, so that a threshold is found by bisection.
std::vector<Count> smaller_than(Count value, Count lowest) {
  constexpr Count tried_in_turn = 8;
  std::set<Count> values;
  for (Count small = lowest; small < std::min(value, lowest + tried_in_turn); ++small) {
    values.insert(small);
  }
  for (Count step = (value - lowest) / 2; step > 0; step /= 2) values.insert(value - step);
  return {values.begin(), values.end()};
}

/// The cases one step simpler than a given one, the boldest steps first.
class Neighbours {
 public:
  Neighbours(const Case& test, const std::set<std::string>& seen) : test_{test}, seen_{seen} {
    add_plainer();
    add_plainer_chain();
    add_fewer_ranks();
    if (test.spec.topology) {
      for (const VirtualTopology::Pointer& simpler : list_simpler_topologies(*test.spec.topology))
        add([&](CollectiveSpec& spec) { spec.topology = simpler; });
    }
    for (const Count count : smaller_than(test.spec.count, 0)) {
      add([&](CollectiveSpec& spec) { spec.count = count; });
    }
    for (const Count root : smaller_than(test.spec.root, 0)) {
      add([&](CollectiveSpec& spec) { spec.root = static_cast<EndpointId>(root); });
    }
  }

  std::span<const Case> cases() const { return cases_; }

 private:
  void add_plainer() {
    const Case defaults;
    add(Case{test_.spec, defaults.mode, test_.seed});
    add(Case{test_.spec, test_.mode, defaults.seed});
    add([](CollectiveSpec& spec) { spec.nodes.clear(); });
    add([](CollectiveSpec& spec) { spec.in_place = false; });
    add([](CollectiveSpec& spec) { spec.spread = Spread::equal; });
    add([](CollectiveSpec& spec) { spec.counts.clear(); });
    add([](CollectiveSpec& spec) { spec.scattered = false; });
    add([](CollectiveSpec& spec) { spec.other_type = {}; });
    if (const Algorithm* algorithm = test_.spec.selection.algorithm) {
      add([&](CollectiveSpec& spec) { spec.selection = Selection{*algorithm}; });
    }
    if (test_.spec.collective == Collective::barrier) return;
    const auto plain_type = [](CollectiveSpec& spec) {
      spec.type = Datatype{Primitive::int32};
      spec.other_type = {};
    };
    add(plain_type);
    // A threshold or a segment is in bytes.
    add([&](CollectiveSpec& spec) {
      spec.count = (spec.count * spec.type.size().value + 3) / 4;
      plain_type(spec);
    });
    if (!is_reduction(test_.spec.collective)) return;
    add([](CollectiveSpec& spec) { spec.op = Op{PredefinedOp::sum}; });
    add([&](CollectiveSpec& spec) {
      plain_type(spec);
      spec.op = Op{PredefinedOp::sum};
    });
  }

  void add_plainer_chain() {
    if (!test_.spec.chain) return;
    add([](CollectiveSpec& spec) { spec.switch_tree.reset(); });
    add([](CollectiveSpec& spec) { spec.is_finalizing = false; });
    const auto change = [this](const std::function<void(ChainText&)>& edit) {
      ChainText text = test_.spec.chain->text();
      edit(text);
      add([&](CollectiveSpec& spec) { spec.chain = std::make_shared<const Chain>(text); });
    };
    const ChainText& chain = test_.spec.chain->text();
    for (std::ptrdiff_t i = 0; i < std::ssize(chain.links) && chain.links.size() > 1; ++i) {
      change([&](ChainText& text) {
        text.links.erase(text.links.begin() + i);
        std::erase_if(text.faults, [&](const Injection& fault) {
          return fault.component == chain.links[i].name;
        });
      });
    }
    for (std::ptrdiff_t i = 0; i < std::ssize(chain.faults); ++i) {
      change([i](ChainText& text) { text.faults.erase(text.faults.begin() + i); });
      change([i](ChainText& text) { text.faults[i].rank = 0; });
    }
  }

  void add_fewer_ranks() {
    const CollectiveSpec& from = test_.spec;
    const auto resize = [&](Count first, Count second) {
      add([&](CollectiveSpec& spec) {
        spec.first_group = static_cast<int>(first);
        spec.second_group = static_cast<int>(second);
        spec.root = std::min(spec.root, spec.ranks() - 1);
        if (!spec.nodes.empty()) spec.nodes.resize(spec.ranks());
        if (spec.switch_tree) spec.switch_tree->leaf_of.resize(spec.ranks());
        if (!is_neighborhood(spec.collective)) return;
        std::vector<EndpointId> kept_ranks(spec.ranks());
        std::ranges::iota(kept_ranks, 0);
        restrict_topology(spec, kept_ranks);
      });
    };
    for (const Count first : smaller_than(from.first_group, 1)) resize(first, from.second_group);
    for (const Count second : smaller_than(from.second_group, 1)) resize(from.first_group, second);
  }

  void add(const std::function<void(CollectiveSpec&)>& change) {
    Case changed = test_;
    change(changed.spec);
    add(std::move(changed));
  }

  void add(Case candidate) {
    const CollectiveSpec& spec = candidate.spec;
    try {
      spec.validate();
      if (is_reduction(spec.collective)) check_op_fits(spec.op, spec.type);
    } catch (const InputError&) {
      return;
    }
    const Algorithm* algorithm = spec.selection.algorithm;
    if (algorithm != nullptr && spec.count % algorithm->count_multiple != 0) return;
    if (!seen_.contains(to_string(candidate))) cases_.push_back(std::move(candidate));
  }

  const Case& test_;
  const std::set<std::string>& seen_;
  std::vector<Case> cases_;
};

}  // namespace

std::vector<Case> simpler_cases(const Case& test) {
  const std::set<std::string> itself{to_string(test)};
  const Neighbours neighbours{test, itself};
  return {neighbours.cases().begin(), neighbours.cases().end()};
}

FailedCase shrink(FailedCase failed, const FindFailure& find_failure) {
  std::set<std::string> seen;
  for (;;) {
    seen.insert(to_string(failed.test));
    const Neighbours neighbours{failed.test, seen};
    std::optional<FailedCase> smaller = find_failure(neighbours.cases(), failed.failure);
    if (!smaller) return failed;
    failed = std::move(*smaller);
  }
}

}  // namespace collsim::verify
