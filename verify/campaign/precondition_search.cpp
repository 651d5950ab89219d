#include "collsim/verify/campaign/precondition_search.hpp"

#include <algorithm>
#include <bit>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/verify/campaign/node_patterns.hpp"
#include "collsim/verify/campaign/samples.hpp"

namespace collsim::verify {
namespace {

/// The root that an imported schedule is written for, and otherwise 0.
Rank find_required_root(const Algorithm& algorithm) {
  const auto need = std::ranges::find_if(algorithm.needs, [](const Precondition& each) {
    return each.description.starts_with("root ");
  });
  return need != algorithm.needs.end() ? static_cast<Rank>(need->bound) : 0;
}

}  // namespace

void PreconditionSearch::make_layouts() {
  const int ranks = groups_.ranks();
  RandomGenerator generator{0};
  for (int size = 2; size <= ranks; ++size) {
    if (ranks % size == 0) layouts_.push_back({make_block_nodes(size, ranks)});
  }
  for (const NodePattern pattern :
       {NodePattern::apart, NodePattern::fours, NodePattern::cyclic, NodePattern::uneven})
    layouts_.push_back({make_nodes(pattern, ranks, generator)});
}

/// Those that resemble `count` come first, so that repaired cases stay as varied as the drawn ones.
std::vector<Count> PreconditionSearch::list_counts(Count count, RandomGenerator& generator) const {
  constexpr int max_octave = 33;
  const Count ranks = groups_.ranks();
  const auto round_up = [](Count value, Count multiple) {
    return (value + multiple - 1) / multiple * multiple;
  };
  std::vector<Count> counts{count, round_up(count, ranks), std::max<Count>(count, 1) * ranks,
                            static_cast<Count>(std::bit_ceil(static_cast<std::uint64_t>(count)))};
  for (int octave = 0; octave < max_octave; ++octave) {
    const Count power = Count{1} << octave;
    counts.insert(counts.end(),
                  {count + power, round_up(count + 1, power), round_up(count + 1, ranks * power)});
  }
  const auto first_unrelated = std::ssize(counts);
  for (int octave = 0; octave < max_octave; ++octave) {
    const Count power = Count{1} << octave;
    counts.insert(counts.end(), {power - 1, power, power + power / 2, ranks * power});
  }
  for (Count power = 10; power < Count{1} << max_octave; power *= 10) counts.push_back(power);
  const auto shift = static_cast<std::ptrdiff_t>(generator.below(counts.size() - first_unrelated));
  std::rotate(counts.begin() + first_unrelated, counts.begin() + first_unrelated + shift,
              counts.end());
  for (Count& each : counts) each = round_up(each, algorithm_.count_multiple);
  // Past this the spec would be invalid.
  std::erase_if(counts, [&](Count each) { return each > (Count{1} << 52) / ranks; });
  return counts;
}

/// `facts` are only a cheap filter; the spec's own decide.
bool PreconditionSearch::try_layout(CollectiveSpec& spec, Facts facts, const Layout& layout) const {
  facts.node_map = &layout.node_map;
  const bool commutes = facts.op_commutes;
  const Rank root = facts.root;
  const Rank other_root = find_required_root(algorithm_);
  for (const auto& [changes_root, changes_op] :
       {std::pair{false, false}, {false, true}, {true, false}, {true, true}}) {
    if ((changes_root && root == other_root) || (changes_op && commutes)) continue;
    facts.root = changes_root ? other_root : root;
    facts.op_commutes = commutes || changes_op;
    if (algorithm_.unmet_precondition(facts) != nullptr) continue;
    CollectiveSpec candidate = spec;
    candidate.nodes = layout.nodes;
    if (changes_root) candidate.root = other_root;
    if (changes_op) candidate.op = user_op_samples(true).front().op;
    if (RankCalls{candidate}.refusal()) candidate.spread = Spread::equal;
    if (RankCalls{candidate}.refusal()) continue;
    spec = std::move(candidate);
    return true;
  }
  return false;
}

bool PreconditionSearch::repair(CollectiveSpec& spec, RandomGenerator& generator) {
  if (layouts_.empty()) make_layouts();
  CollectiveSpec one_element = spec;
  one_element.count = 1;
  one_element.spread = Spread::equal;
  const Facts unit_facts = RankCalls{one_element}.facts();
  const Layout drawn{spec.nodes};
  const std::size_t first_layout = generator.below(layouts_.size());
  for (const Count count : list_counts(spec.count, generator)) {
    spec.count = count;
    Facts facts = unit_facts;
    facts.count *= count;
    facts.size = facts.size * count;
    if (try_layout(spec, facts, drawn)) return true;
    for (std::size_t i = 0; i < layouts_.size(); ++i) {
      if (try_layout(spec, facts, layouts_[(first_layout + i) % layouts_.size()])) return true;
    }
    if (unit_facts.count == 0) break;
  }
  return false;
}

bool PreconditionSearch::is_satisfiable() {
  if (algorithm_.needs.empty()) return true;
  CollectiveSpec spec{.collective = algorithm_.collective,
                      .selection = Selection{algorithm_},
                      .first_group = groups_.first,
                      .second_group = groups_.second,
                      .count = 1};
  if (is_reduction(spec.collective)) {
    spec.type = Datatype{Primitive::int32};
    spec.op = Op{PredefinedOp::sum};
  }
  RandomGenerator generator{0};
  if (!RankCalls{spec}.refusal() || repair(spec, generator)) return true;
  spec.root = spec.ranks() - 1;
  return has_root(spec.collective) && repair(spec, generator);
}

}  // namespace collsim::verify
