#include "collsim/audit/shrink_candidates.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "collsim/audit/traits.hpp"
#include "collsim/mpi/native/arguments.hpp"
#include "collsim/verify/campaign/samples.hpp"
#include "collsim/verify/campaign/shrink.hpp"
#include "collsim/verify/campaign/topologies.hpp"

namespace collsim::audit {
namespace {

using verify::Case;

auto complexity(const Case& test) {
  const CollectiveSpec& spec = test.spec;
  // No elements are a special case, and not a simple one.
  return std::tuple{traits_of(test).count(),
                    test.mode,
                    spec.ranks(),
                    spec.topology ? spec.topology->count_edges() : 0,
                    bytes_of(test),
                    spec.root,
                    spec.mpi_type.size(),
                    test.seed};
}

/// The steps that the verifier's shrinking lacks.
void add_library_steps(const Case& test, std::vector<Case>& steps) {
  const auto step = [&]() -> Case& { return steps.emplace_back(test); };
  const CollectiveSpec& spec = test.spec;
  if (test.mode == Mode::persistent) step().mode = Mode::nonblocking;
  if (test.has_sequel) step().mode = Mode::blocking;
  if (test.native.uses_large_counts) step().native.uses_large_counts = false;
  if (test.native.freed_early != FreedObject::none) step().native.freed_early = FreedObject::none;
  if (is_neighborhood(spec.collective)) {
    // A fault that needs no particular topology is shown on one without traits.
    for (const int rank_count : {std::min(spec.ranks(), 2), spec.ranks()}) {
      CollectiveSpec& plain = step().spec;
      plain.first_group = rank_count;
      plain.topology = verify::make_plain_topology(rank_count);
    }
  }
  for (std::ptrdiff_t rank = 0; rank < std::ssize(spec.counts) && spec.ranks() > 1; ++rank) {
    CollectiveSpec& fewer = step().spec;
    fewer.counts.erase(fewer.counts.begin() + rank);
    fewer.root = std::min(fewer.root, --fewer.first_group - 1);
  }
  if (!spec.mpi_type.empty()) step().spec.mpi_type.clear();
  if (test.has_sequel) {
    step().has_sequel = false;
    steps.push_back(verify::sequel_of(test));
  }
  if (spec.type.is_predefined() || spec.type.size() == Bytes{0}) return;
  if (!spec.op.is_commutative()) step().spec.op = verify::user_op_samples(true).front().op;
  for (const verify::Sample& sample : verify::user_op_samples(true)) {
    Case other = test;
    other.spec.type = sample.type;
    other.spec.count = (bytes_of(test) + sample.type.size().value - 1) / sample.type.size().value;
    if (!spec.other_type.is_null()) other.spec.other_type = Datatype{Primitive::uint32};
    const bool matches = spec.other_type.is_null() || !sample.type.is_predefined();
    if (matches && traits_of(other) != traits_of(test) &&
        includes(traits_of(test), traits_of(other))) {
      steps.push_back(std::move(other));
    }
  }
}

/// Every case that steps lead to without making the data smaller, up to a limit.
std::vector<Case> plainer_cases(const Case& test) {
  const std::size_t max_count = is_large(test) ? 30 : 400;
  std::vector<Case> found{test};
  std::set<std::string> seen{to_string(test)};
  for (std::size_t next = 0; next < found.size() && found.size() < max_count; ++next) {
    // The steps change only `count`, so it stands for the scale of `counts` meanwhile.
    Case from = found[next];
    from.spec.count = get_block_count(from.spec);
    std::vector<Case> steps = verify::simpler_cases(from);
    add_library_steps(from, steps);
    for (Case& step : steps) {
      if (get_block_count(step.spec) == 0 && !step.spec.counts.empty()) continue;
      set_block_count(step.spec, step.spec.count);
      if (bytes_of(step) >= bytes_of(test) && mpi::is_legal(step.spec) &&
          mpi::applies_to(step.native, step.spec, step.mode) &&
          seen.insert(to_string(step)).second) {
        found.push_back(std::move(step));
      }
    }
  }
  return found;
}

/// Dense around the powers of two, where thresholds mostly are, and just below `count`.
std::set<Count> counts_below(Count count, Count steps) {
  std::set<Count> counts;
  for (Count power = 2; power <= count; power *= 2) counts.insert({power - 1, power, power + 1});
  for (const Count stride : {count / 2 / steps + 1, count / steps / steps + 1, Count{1}}) {
    for (Count i = 1; i <= steps; ++i) counts.insert(count - i * stride);
  }
  std::erase_if(counts, [count](Count each) { return each < 1 || each >= count; });
  return counts;
}

}  // namespace

std::vector<Case> list_shrink_candidates(const Case& test) {
  // By complexity and then by text, so that the order is the same in every run.
  std::map<std::pair<decltype(complexity(test)), std::string>, Case> sorted;
  const auto add = [&](Case candidate, Count count) {
    set_block_count(candidate.spec, count);
    if (complexity(candidate) < complexity(test)) {
      sorted.try_emplace({complexity(candidate), to_string(candidate)}, candidate);
    }
  };
  for (const Case& plainer : plainer_cases(test)) {
    const Count count = get_block_count(plainer.spec);
    for (const Count each : {count, std::min<Count>(count, 1), std::min<Count>(count, 2)})
      add(plainer, each);
  }
  const Count block_count = get_block_count(test.spec);
  for (const Count count : counts_below(block_count, is_large(test) ? 4 : 48)) add(test, count);
  if (block_count == 0 && test.spec.collective != Collective::barrier) add(test, 1);

  return {std::from_range, sorted | std::views::values};
}

}  // namespace collsim::audit
