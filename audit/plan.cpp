#include "collsim/audit/plan.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "collsim/audit/traits.hpp"
#include "collsim/core/datatype/mpi_names.hpp"
#include "collsim/core/topology/text.hpp"
#include "collsim/mpi/native/arguments.hpp"
#include "collsim/verify/campaign/samples.hpp"
#include "collsim/verify/campaign/shuffled_sampler.hpp"
#include "collsim/verify/campaign/topologies.hpp"

namespace collsim::audit {
namespace {

using verify::Case;
using verify::Groups;
using verify::Level;
using verify::Sample;

Sample plain_sample(Collective collective) {
  return {Datatype{Primitive::int32}, {}, is_reduction(collective) ? Op{PredefinedOp::sum} : Op{}};
}

std::vector<Sample> samples_for(Collective collective) {
  if (!is_reduction(collective)) return verify::movement_samples();
  std::vector<Sample> samples = verify::user_op_samples(true);
  samples.append_range(verify::user_op_samples(false));
  samples.push_back({Datatype{Primitive::float32}, {}, Op{PredefinedOp::sum}});
  samples.push_back({Datatype{Primitive::double_int}, {}, Op{PredefinedOp::maxloc}});
  return samples;
}

/// For each rank, 1 if it has a block and 0 if its block is empty.
using BlockPattern = std::vector<Count>;

/// The first or the last block is the only empty one or the only other, or the two alternate.
std::vector<BlockPattern> list_empty_block_patterns(int rank_count) {
  std::set<BlockPattern> patterns;
  for (const Count value : {0, 1}) {
    BlockPattern pattern(rank_count, 1 - value);
    pattern.front() = value;
    patterns.insert(pattern);
    std::ranges::reverse(pattern);
    patterns.insert(pattern);
  }
  BlockPattern alternating(rank_count);
  for (int rank = 1; rank < rank_count; rank += 2) alternating[rank] = 1;
  patterns.insert(alternating);
  return {std::from_range, patterns};
}

/// Keeps the total count.
void apply_pattern(const BlockPattern& pattern, CollectiveSpec& spec) {
  spec.spread = Spread::equal;
  spec.counts = pattern;
  set_block_count(spec, spec.count * spec.ranks() / std::ranges::count(pattern, 1));
}

/// The cases of one collective in one mode on one communicator.
class Planner {
 public:
  Planner(const Scope& scope, const Case& blank, std::vector<Case>& cases)
      : scope_{scope},
        blank_{blank},
        collective_{blank.spec.collective},
        ranks_{blank.spec.ranks()},
        cases_{cases},
        generator_{mix(mix(scope.seed, mix(ranks_, blank.spec.second_group)),
                       mix(static_cast<int>(collective_), static_cast<int>(blank.mode)))},
        samples_{samples_for(collective_)} {}

  void plan() {
    if (collective_ == Collective::barrier) {
      for (const EndpointId late : {0, ranks_ - 1}) {
        cases_.push_back(blank_);
        cases_.back().spec.root = late;
      }
      return;
    }
    add_roots();
    if (is_neighborhood(collective_)) add_topologies();
    add_empty_calls();
    add_sizes();
    add_layouts();
    if (!is_reduction(collective_)) add_matching_types();
    if (scope_.may_span_gigabytes && ranks_ == 3 && blank_.spec.second_group == 0)
      add_vast_offset();
    add_freed_objects();
    add_large_count_calls();
    add_long_messages();
  }

  void add_long_messages() {
    if (blank_.spec.second_group > 0 || collective_ == Collective::barrier) return;
    // The libraries have no neighbourhood algorithms for long messages.
    if (is_neighborhood(collective_) && !is_thorough()) return;
    if (ranks_ >= 8 && !is_reduction(collective_)) add_large_mixed_layouts();
    // To check a reduction, each rank folds the inputs of all ranks.
    if (ranks_ > 8 && is_reduction(collective_) && !is_thorough()) return;
    if (ranks_ >= 2 && has_counts(collective_)) add_large_empty_blocks();
  }

 private:
  bool is_thorough() const { return scope_.level == Level::thorough; }
  bool may_be_in_place() const { return allows_in_place(collective_, blank_.spec.communicator()); }

  /// With the rest of its arguments drawn.
  CollectiveSpec& add(const Sample& sample, Count count) {
    cases_.push_back(blank_);
    CollectiveSpec& spec = cases_.back().spec;
    spec.type = sample.type;
    spec.other_type = sample.other_type;
    spec.mixes_by_rank = generator_.below(2) == 1;
    spec.op = sample.op;
    spec.count = count;
    if (has_root(collective_)) spec.root = static_cast<EndpointId>(generator_.below(ranks_));
    spec.in_place = may_be_in_place() && generator_.below(3) == 0;
    if (has_counts(collective_)) {
      spec.spread = spreads_.draw(generator_);
      spec.scattered = !is_reduction(collective_) && generator_.below(3) == 0;
    }
    return spec;
  }

  static Count count_in(Count bytes, const Sample& sample) {
    return std::max<Count>(bytes / std::max<Count>(sample.type.size().value, 1), 1);
  }

  /// One size is above the eager limits, where a transfer that is matched wrongly can hang.
  void add_topologies() {
    // All modes and collectives get the same topologies, so that their findings can be compared.
    verify::RandomGenerator topology_generator{mix(scope_.seed, ranks_)};
    const Sample plain = plain_sample(collective_);
    for (const VirtualTopology::Pointer& topology :
         verify::list_sample_topologies(ranks_, topology_generator)) {
      const std::size_t first_index = cases_.size();
      add(plain, 3).spread = Spread::equal;
      add(plain, 5000);
      add(samples_.draw(generator_), 3);
      add(plain, 3);
      cases_.back().native.uses_large_counts = true;
      // A library may retain a type for each rank instead of one for each neighbour.
      if (has_block_types(collective_) && blank_.mode == Mode::nonblocking) {
        add({Datatype::vector(2, 1, 2, Datatype{Primitive::uint32})}, 3);
        cases_.back().native.freed_early = FreedObject::types;
      }
      for (Case& test : std::span{cases_}.subspan(first_index)) test.spec.topology = topology;
    }
  }

  void add_roots() {
    constexpr int max_roots = 16;
    for (EndpointId root = 0; root < (has_root(collective_) ? std::min(ranks_, max_roots) : 1);
         ++root) {
      for (int in_place = 0; in_place < (may_be_in_place() ? 2 : 1); ++in_place) {
        for (const Count count : {3, 1500}) {
          CollectiveSpec& spec = add(plain_sample(collective_), count);
          spec.root = root;
          spec.in_place = in_place == 1;
        }
      }
    }
  }

  void add_empty_calls() {
    for (const Spread spread : {Spread::equal, Spread::sparse, Spread::uneven}) {
      if (spread != Spread::equal && !has_counts(collective_)) continue;
      for (const Sample& sample : {plain_sample(collective_), samples_.draw(generator_)}) {
        add(sample, spread == Spread::equal ? 0 : 1).spread = spread;
      }
    }
  }

  /// A library's thresholds are on a block or on all blocks together.
  void add_sizes() {
    const Count blocks = has_one_vector(collective_) ? 1 : ranks_;
    const Count largest = mebibytes(is_thorough() ? 16 : 1).value / blocks;
    const Count cheap = is_thorough() ? largest : kibibytes(16).value / blocks;
    for (Count bytes = 16; bytes <= largest; bytes *= 2) {
      const Sample plain = plain_sample(collective_);
      const Count count = count_in(bytes, plain);
      if (bytes <= cheap) {
        for (const Count extra : {-1, 0, 1}) add(plain, count + extra);
      } else {
        add(plain, count + static_cast<Count>(generator_.below(2)));
      }
    }
  }

  /// Two ranks get every layout at sizes a factor of four apart. More ranks share the sizes out.
  void add_layouts() {
    const Count blocks = has_one_vector(collective_) ? 1 : ranks_;
    std::vector<Count> sizes;
    for (Count bytes = 24; bytes * blocks <= kibibytes(is_thorough() ? 2048 : 128).value;
         bytes *= 4) {
      sizes.push_back(bytes);
    }
    if (sizes.empty()) return;
    verify::ShuffledSampler<Count> size_sampler{sizes};
    const bool gets_all = is_thorough() || (blank_.spec.first_group == 2 && ranks_ == 2 &&
                                            blank_.mode == Mode::blocking);
    for (const Sample& sample : samples_.values()) {
      for (const Count bytes : gets_all ? sizes : std::vector{size_sampler.draw(generator_)}) {
        add(sample, count_in(bytes, sample));
      }
    }
  }

  /// Ranks that count one message in different units may cut it differently, or take other paths.
  void add_matching_types() {
    const Datatype word{Primitive::uint32};
    const Sample pairs{Datatype::contiguous(2, word), word};
    EndpointId root = 0;
    for (Count count = 1; count * ranks_ <= kibibytes(32).value;
         count *= 4, root = (root + 1) % ranks_) {
      CollectiveSpec& spec = add(pairs, count);
      spec.mixes_by_rank = true;
      spec.spread = Spread::equal;
      if (has_root(collective_)) spec.root = root;
    }
  }

  /// The third element lies 2^31 bytes in. The pages before it are never touched.
  void add_vast_offset() {
    const Sample vast{Datatype::resized(Datatype{Primitive::uint32}, Bytes{0}, gibibytes(1)),
                      {},
                      is_reduction(collective_) ? verify::user_op_samples(true).front().op : Op{}};
    CollectiveSpec& spec = add(vast, has_one_vector(collective_) ? 3 : 1);
    spec.spread = Spread::equal;
    spec.scattered = false;
  }

  /// The call must have rounds left when the object is freed, so one size is above the eager
  /// limits.
  void add_freed_objects() {
    const Sample sample = is_reduction(collective_)
                              ? verify::user_op_samples(true).front()
                              : Sample{Datatype::vector(2, 1, 2, Datatype{Primitive::uint32})};
    for (const FreedObject object :
         {FreedObject::types, FreedObject::op, FreedObject::communicator}) {
      for (const Count bytes : {64, 40'000}) {
        Sample used = object == FreedObject::communicator ? plain_sample(collective_) : sample;
        if (object == FreedObject::types && used.type.is_predefined())
          used.type = Datatype::contiguous(2, used.type);
        add(used, count_in(bytes, used));
        cases_.back().native.freed_early = object;
      }
    }
  }

  /// These functions convert their arrays of counts and displacements, and have code of their own.
  void add_large_count_calls() {
    for (const Sample& sample : {plain_sample(collective_), samples_.draw(generator_)}) {
      for (const Count count : {0, 3, 1500}) {
        add(sample, count);
        cases_.back().native.uses_large_counts = true;
      }
    }
  }

  /// Without a root, the data grows with the square of the ranks. A request is checked twice, and a
  /// type with holes takes about four times as long.
  bool is_too_costly(Count block_size, const Datatype& type) const {
    const Count weight = Count{is_alltoall(collective_) ? 2 : 1} *
                         (blank_.mode == Mode::blocking ? 1 : 2) * (type.is_dense(1) ? 1 : 4);
    return !is_thorough() && !has_root(collective_) &&
           weight * block_size * ranks_ * ranks_ > mebibytes(96).value;
  }

  /// Algorithms for many ranks and long messages cut them into segments, and ranks with different
  /// types can disagree on the cuts. An element of 12 bytes divides no segment, and one that is a
  /// whole block cannot be cut.
  void add_large_mixed_layouts() {
    const Datatype word{Primitive::uint32};
    for (const Bytes size : {kibibytes(160), kibibytes(1100)}) {
      const Count bytes = size.value * (has_one_vector(collective_) ? 4 : 1);
      for (const Datatype& type : {Datatype::contiguous(3, word), Datatype::vector(3, 1, 2, word),
                                   Datatype::contiguous(bytes / 4 + 1, word)}) {
        if (is_too_costly(bytes, type)) continue;
        const Sample sample{type, word};
        CollectiveSpec& spec = add(sample, count_in(bytes, sample));
        spec.mixes_by_rank = true;
        spec.spread = Spread::equal;
        spec.in_place = false;
      }
    }
  }

  /// Long-message algorithms compute their offsets apart from the short ones. In place, an empty
  /// block gives two others the same offset, and can make a block overlap its destination.
  void add_large_empty_blocks() {
    const Datatype word{Primitive::uint32};
    const Sample plain = plain_sample(collective_);
    const Sample other = is_reduction(collective_) ? verify::user_op_samples(false).front()
                                                   : Sample{Datatype::contiguous(3, word), word};
    const Bytes medium_size = kibibytes(192);
    const Bytes large_size = kibibytes(1100);
    const auto add_in_place = [&](Bytes total) -> CollectiveSpec& {
      CollectiveSpec& spec = add(plain, count_in(total.value / ranks_, plain));
      spec.in_place = may_be_in_place();
      return spec;
    };
    add_in_place(medium_size).spread = Spread::uneven;
    add_in_place(large_size * 2).spread = Spread::sparse;
    // These have a block for each edge, so a sparse spread already has every pattern.
    if (is_alltoall(collective_) || is_neighborhood(collective_)) return;
    const std::vector<BlockPattern> patterns = list_empty_block_patterns(ranks_);
    // The cost of a check grows with the ranks, and persistent calls share the non-blocking code.
    const bool gets_all = is_thorough() || (ranks_ <= 5 && blank_.mode != Mode::persistent);
    for (const BlockPattern& pattern :
         gets_all ? patterns : std::vector<BlockPattern>{generator_.one_of(patterns)})
      apply_pattern(pattern, add_in_place(large_size));
    apply_pattern(generator_.one_of(patterns), add_in_place(medium_size));
    CollectiveSpec& spec = add(other, count_in(large_size.value / ranks_, other));
    spec.mixes_by_rank = true;
    apply_pattern(generator_.one_of(patterns), spec);
  }

  const Scope& scope_;
  const Case& blank_;
  Collective collective_;
  int ranks_;
  std::vector<Case>& cases_;
  verify::RandomGenerator generator_;
  verify::ShuffledSampler<Sample> samples_;
  verify::ShuffledSampler<Spread> spreads_{
      {Spread::equal, Spread::equal, Spread::uneven, Spread::sparse}};
};

Case blank_case(const Scope& scope, Collective collective, Groups groups, Mode mode) {
  return {
      .spec = {.collective = collective,
               .first_group = groups.first,
               .second_group = groups.second,
               .topology = is_neighborhood(collective) ? verify::make_plain_topology(groups.ranks())
                                                       : nullptr},
      .mode = mode,
      .seed = scope.seed};
}

bool may_have_empty_blocks(const CollectiveSpec& spec) {
  return spec.collective != Collective::barrier &&
         (spec.count == 0 || spec.type.size() == Bytes{0} ||
          (has_counts(spec.collective) && has_unequal_blocks(spec)));
}

void add_kernel_cases(Case test, std::vector<Case>& cases) {
  // Too short for a vector register, and long enough for the widest with some left over.
  constexpr auto counts = std::to_array<Count>({3, 131});
  for (const PredefinedOp op : all_predefined_ops()) {
    for (const MpiTypeName& type : mpi_type_names) {
      if (!is_defined_on(op, type.primitive) || (is_logical(op) && !type.takes_logical_ops()))
        continue;
      test.spec.type = Datatype{type.primitive};
      test.spec.mpi_type = &type == find_mpi_type(type.primitive) ? "" : type.name;
      test.spec.op = Op{op};
      for (const Count count : std::span{counts}.subspan(test.mode == Mode::blocking ? 0 : 1)) {
        test.spec.count = count;
        cases.push_back(test);
      }
    }
  }
}

void apply_filter(const Scope& scope, std::vector<Case>& cases) {
  for (Case& test : cases) scope.filter.adapt(test);
  std::erase_if(cases, [&](const Case& test) {
    return !std::ranges::contains(scope.modes, test.mode) || !scope.filter.admits(test) ||
           !mpi::applies_to(test.native, test.spec, test.mode);
  });
}

/// Each change of topology costs a new communicator.
void group_by_topology(std::vector<Case>& cases) {
  std::map<std::string, std::size_t> group_indices;
  std::vector<std::vector<Case>> groups;
  for (Case& test : cases) {
    const auto [entry, is_new] =
        group_indices.try_emplace(to_string(*test.spec.topology), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(std::move(test));
  }
  cases.clear();
  for (const std::vector<Case>& group : groups) cases.append_range(group);
}

}  // namespace

std::vector<Groups> default_communicators() {
  return {{1, 0}, {2, 0}, {1, 1}, {3, 0}, {1, 2}, {4, 0}, {2, 2}, {5, 0}, {3, 2}, {8, 0}};
}

std::vector<Case> kernel_cases(const Scope& scope, Collective collective) {
  std::vector<Groups> communicators = scope.communicators;
  // With one operand nothing is reduced.
  std::erase_if(communicators, [collective](Groups each) {
    return std::max(each.first, each.second) == 1 || !is_defined_on(collective, each.kind());
  });
  std::ranges::stable_sort(communicators, {},
                           [](Groups each) { return std::pair{each.kind(), each.ranks()}; });
  std::vector<Case> cases;
  for (const Groups groups : communicators) {
    if (!is_reduction(collective) || !cases.empty()) break;
    for (const Mode mode : scope.modes)
      add_kernel_cases(blank_case(scope, collective, groups, mode), cases);
    apply_filter(scope, cases);
  }
  return cases;
}

std::vector<Case> communicator_cases(const Scope& scope, Collective collective, Groups groups) {
  if (!is_defined_on(collective, groups.kind())) return {};
  const verify::MatrixOptions matrix{scope.level, scope.seed, verify::buffer_limit_of(scope.level)};
  std::vector<Case> cases;
  for (const Mode mode : scope.modes)
    Planner{scope, blank_case(scope, collective, groups, mode), cases}.plan();
  for (Case& test : verify::matrix_cases(collective, nullptr, groups, matrix)) {
    // The library knows where its ranks are.
    test.spec.nodes.clear();
    if (!mpi::is_legal(test.spec)) continue;
    if (test.mode != Mode::blocking) cases.emplace_back(test).mode = Mode::blocking;
    cases.push_back(std::move(test));
  }
  apply_filter(scope, cases);
  if (is_neighborhood(collective)) group_by_topology(cases);
  for (Case& test : cases) {
    // A message that one side skips would otherwise fail some later case, which passes alone.
    test.has_sequel = may_have_empty_blocks(test.spec) && !is_large(test);
    // Elements of no size are free only until a sequel or a shrinking step gives them one.
    constexpr Count max_empty_elements = 1000;
    if (test.spec.type.size() == Bytes{0})
      test.spec.count = std::min(test.spec.count, max_empty_elements);
  }
  return cases;
}

std::vector<Case> list_long_message_cases(const Scope& scope, Collective collective) {
  const Groups groups{scope.long_message_rank_count.value(), 0};
  std::vector<Case> cases;
  for (const Mode mode : scope.modes)
    Planner{scope, blank_case(scope, collective, groups, mode), cases}.add_long_messages();
  apply_filter(scope, cases);
  return cases;
}

}  // namespace collsim::audit
