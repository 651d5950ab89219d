#include "collsim/verify/campaign/matrix.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/verify/campaign/node_patterns.hpp"
#include "collsim/verify/campaign/precondition_search.hpp"
#include "collsim/verify/campaign/samples.hpp"
#include "collsim/verify/campaign/shuffled_sampler.hpp"
#include "collsim/verify/campaign/topologies.hpp"
#include "collsim/verify/check.hpp"

namespace collsim::verify {
namespace {

/// A count, which may be relative to a size in bytes.
struct Length {
  enum class Base : std::uint8_t { none, size, segment };

  Base base = Base::none;
  Count multiple = 0;   ///< Of a byte or of a segment.
  Count extra = 0;      ///< In elements.
  Count alignment = 1;  ///< The count is rounded up to a multiple of it.
};

enum class OpKind : std::uint8_t { predefined, rounding, commuting, ordered };

/// What one case is made of. The rest is drawn.
struct Choice {
  Length length;
  EndpointId root;
  int in_place;
  OpKind op;
};

// Where 32-bit arithmetic on offsets and totals would wrap.
constexpr Count huge_count = (Count{1} << 32) + 5;
constexpr int max_ranks_when_long = 4;
// The sizes of long cases, in bytes, go from 2^7 to below 2^34.
constexpr int min_long_octave = 7;
constexpr int end_long_octave = 34;

/// `auto` has dozens, and only hands over to algorithms that have cases of their own.
std::vector<Bytes> thresholds_to_try(const Algorithm& algorithm, Level level,
                                     RandomGenerator& generator) {
  const std::vector<Bytes>& all = algorithm.thresholds;
  if (algorithm.name != automatic_name || level == Level::thorough || all.empty()) return all;
  return {generator.one_of(all)};
}

std::vector<Length> lengths_for(Collective collective, const Algorithm* algorithm, int ranks,
                                Level level, RandomGenerator& generator) {
  if (collective == Collective::barrier) return {{}};
  constexpr Count past_vector_registers = 67;
  std::vector<Count> counts{
      0, 1, 2, 3, ranks - 1, ranks, ranks + 1, 2 * Count{ranks} + 1, past_vector_registers};
  std::ranges::sort(counts);
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  std::vector<Length> lengths;
  lengths.reserve(counts.size());
  for (const Count count : counts) lengths.push_back({.extra = count});
  if (algorithm == nullptr) return lengths;

  const auto around = [&](Length::Base base, Count multiple) {
    for (const Count extra : {-1, 0, 1}) lengths.push_back({base, multiple, extra});
  };
  for (const Bytes threshold : thresholds_to_try(*algorithm, level, generator))
    around(Length::Base::size, threshold.value);
  if (std::ranges::contains(algorithm->parameters, Parameter::Kind::size, &Parameter::kind)) {
    around(Length::Base::segment, 1);
    lengths.push_back({Length::Base::segment, 3, 1});
    lengths.push_back({Length::Base::segment, ranks, 1});
  }
  return lengths;
}

std::vector<Count> list_parameter_values(const Parameter& parameter, int ranks, bool is_dense,
                                         RandomGenerator& generator) {
  const Count low = parameter.minimum;
  const auto draw_below = [&](Count limit) { return static_cast<Count>(generator.below(limit)); };
  std::vector<Count> values{parameter.default_value, low};
  if (parameter.kind == Parameter::Kind::size) {
    const Count power = Count{64} << draw_below(15);
    values.insert(values.end(), {1, 12, 40, power, power / 2 + draw_below(power)});
  } else {
    values.insert(values.end(),
                  {low + 1, low + 2, low + 3, ranks, ranks + 1, low + draw_below(ranks)});
    constexpr Count max_middling = 17;
    constexpr Count max_large = 1024;
    for (Count value = low + 4;
         is_dense && value <= std::min(low + max_middling, parameter.maximum); ++value)
      values.push_back(value);
    if (is_dense) {
      values.insert(values.end(),
                    {Count{32} << draw_below(4),
                     low + draw_below(std::min(parameter.maximum - low, max_large) + 1)});
    }
  }
  for (Count& value : values) value = std::clamp(value, low, parameter.maximum);
  return values;
}

/// A library's own collective cannot be told of nodes, so it needs no more than the fixed patterns.
std::vector<NodePattern> list_node_patterns(const Algorithm* algorithm) {
  using enum NodePattern;
  std::vector patterns{apart, pairs, fours, cyclic, uneven, together};
  if (algorithm != nullptr)
    patterns.insert(patterns.end(), {full, last_partial, ragged, round_robin, shuffled});
  return patterns;
}

std::uint64_t seed_for(Collective collective, const Algorithm* algorithm, Groups groups,
                       std::uint64_t seed) {
  seed = mix(mix(seed, static_cast<std::uint64_t>(collective)), mix(groups.first, groups.second));
  for (const char letter : algorithm != nullptr ? algorithm->name : "") seed = mix(seed, letter);
  return seed;
}

class Generator {
 public:
  Generator(Collective collective, const Algorithm* algorithm, Groups groups,
            const MatrixOptions& options)
      : collective_{collective},
        algorithm_{algorithm},
        groups_{groups},
        options_{options},
        generator_{seed_for(collective, algorithm, groups, options.seed)},
        lengths_{lengths_for(collective, algorithm, groups.ranks(), options.level, generator_)},
        roots_{first_numbers(has_root(collective) ? groups.ranks() : 1)},
        in_place_{first_numbers(allows_in_place(collective, groups.kind()) ? 2 : 1)},
        ops_{is_reduction(collective) ? std::vector{OpKind::predefined, OpKind::rounding,
                                                    OpKind::commuting, OpKind::ordered}
                                      : std::vector{OpKind::predefined}} {
    if (is_neighborhood(collective))
      topologies_.emplace(list_sample_topologies(groups.ranks(), generator_));
    if (algorithm == nullptr) return;
    is_dense_ = has_dense_matrix(*algorithm, options.level);
    search_.emplace(*algorithm, groups);
    // Each channel of a GPU kernel repeats all its messages, and most kernels differ only in their
    // protocol. So they get many channels and cases only on small jobs.
    constexpr int max_ranks_with_all_cases = 9;
    is_sparse_ =
        algorithm->is_gpu_kernel && !is_dense_ && groups.ranks() > max_ranks_with_all_cases;
    for (Parameter parameter : algorithm->parameters) {
      if (is_sparse_ && parameter.name == "channels") parameter.maximum = 2;
      parameters_.emplace_back(
          list_parameter_values(parameter, groups.ranks(), is_dense_, generator_));
    }
  }

  std::vector<Case> generate() && {
    if (search_ && !search_->is_satisfiable()) return {};
    if (is_sparse_) return std::move(*this).generate_sample();
    const bool thorough = options_.level == Level::thorough;
    if (groups_.ranks() <= (thorough ? 8 : 3)) add_every_combination();

    // A round has each length and topology at least once, and up to 33 roots.
    constexpr std::size_t fewest = 7;
    constexpr std::size_t max_roots = 33;
    const std::size_t round =
        std::max({lengths_.values().size(), std::min(roots_.values().size(), max_roots), fewest,
                  topologies_ ? topologies_->values().size() : 0});
    for (std::size_t i = 0; i < round * (thorough ? 8 : 1); ++i) add(draw_choice());

    if (groups_.ranks() <= max_ranks_when_long && collective_ != Collective::barrier) add_long();
    if (algorithm_ != nullptr) add_extensions();
    return std::move(cases_);
  }

  std::vector<Case> generate_sample() && {
    using enum NodePattern;
    node_patterns_ =
        ShuffledSampler<NodePattern>{{full, full, apart, last_partial, ragged, round_robin}};
    modes_ = ShuffledSampler<Mode>{{Mode::blocking}};
    const Count ranks = groups_.ranks();
    constexpr Count max_ranks_for_rounds = 200;
    const int round_count = is_dense_ && ranks <= max_ranks_for_rounds ? 3 : 1;
    for (int round = 0; round < round_count; ++round) {
      const auto short_count = static_cast<Count>(1 + generator_.below(round == 0 ? 3 : 2 * ranks));
      add_budgeted({.extra = collective_ == Collective::barrier ? 0 : short_count});
      if (collective_ == Collective::barrier) continue;
      add_budgeted(draw_long_length(draw_octave(), generator_.below(1024)));
    }
    return std::move(cases_);
  }

 private:
  static std::vector<int> first_numbers(int count) {
    std::vector<int> numbers(count);
    std::ranges::iota(numbers, 0);
    return numbers;
  }

  Choice draw_choice() {
    return {lengths_.draw(generator_), roots_.draw(generator_), in_place_.draw(generator_),
            ops_.draw(generator_)};
  }

  void add_long() {
    const std::size_t first_index = cases_.size();
    // An algorithm may change course at a size that it has not declared. Odd and even numbers of
    // ranks take alternate octaves.
    constexpr int shortest = 7;
    constexpr int longest = 27;
    for (int octave = shortest + groups_.ranks() % 2; octave < longest; octave += 2) {
      Choice choice = draw_choice();
      choice.length = {.extra = (Count{1} << octave) +
                                static_cast<Count>(generator_.below(std::size_t{1} << octave))};
      add(choice);
    }
    for (const int in_place : {0, 1}) {
      const int form = allows_in_place(collective_, groups_.kind()) ? in_place : 0;
      add({{.extra = huge_count}, roots_.draw(generator_), form, ops_.draw(generator_)});
    }
    if (algorithm_ == nullptr || is_dense_) return;
    // With a fixed segment size, these few cases would take most of the quick level's time.
    constexpr Count step_budget = 500'000;
    for (Case& test : std::span{cases_}.subspan(first_index)) test.step_budget = step_budget;
  }

  int draw_octave() {
    return min_long_octave + static_cast<int>(generator_.below(end_long_octave - min_long_octave));
  }

  /// `mantissa` is in 1024ths of the octave. Some lengths divide evenly, as fast paths need.
  Length draw_long_length(int octave, std::size_t mantissa) {
    const Count size = (Count{1} << octave) * static_cast<Count>(1024 + mantissa) / 1024;
    const bool is_aligned = generator_.below(3) == 0;
    return {Length::Base::size, size, static_cast<Count>(generator_.below(8)),
            is_aligned ? Count{groups_.ranks()} * (octave > 16 ? 64 : 1) : 1};
  }

  /// Cases that cost provenance little, for thresholds that an algorithm has not declared and for
  /// arithmetic that overflows.
  void add_extensions() {
    if (collective_ == Collective::barrier) {
      for (int i = 0; i < (is_dense_ ? 16 : 1); ++i) add(draw_choice());
      return;
    }
    const auto draw_past = [&](Count bound) {
      return bound + static_cast<Count>(generator_.below(bound));
    };
    constexpr Count int_bound = Count{1} << 31;
    if (!is_dense_) {
      for (int i = 0; i < 2; ++i)
        add_budgeted(draw_long_length(draw_octave(), generator_.below(1024)));
      add_budgeted({.extra = draw_past(int_bound)});
      return;
    }
    for (const Count bound : {4, 16, 64}) add_budgeted({.extra = draw_past(bound)});
    add_budgeted({Length::Base::size, Count{1} << draw_octave()});
    if (std::ranges::contains(algorithm_->parameters, Parameter::Kind::size, &Parameter::kind))
      add_budgeted({Length::Base::segment, draw_past(Count{8} << generator_.below(4)), 1});
    // Each size doubles the last, so the total over all blocks falls in every octave too.
    const std::size_t mantissa = generator_.below(1024);
    for (int octave = min_long_octave; octave < end_long_octave; ++octave)
      add_budgeted(draw_long_length(octave, mantissa));
    for (const Count count : {draw_past(int_bound) / groups_.ranks() + 1, draw_past(int_bound),
                              draw_past(2 * int_bound)})
      add_budgeted({.extra = count});
  }

  /// An algorithm with a fixed segment size could take hours on a long case, so that has a budget.
  void add_budgeted(const Length& length) {
    Choice choice = draw_choice();
    choice.length = length;
    if (!add(choice)) return;
    constexpr Count max_unbudgeted_ranks = 300;
    constexpr Count max_ranks_with_large_budget = 6;
    const Count ranks = groups_.ranks();
    Case& test = cases_.back();
    // Below this size, only an endless loop takes many steps, and it must be reported.
    const Bytes unbudgeted_size{mebibytes(32).value / (ranks * ranks)};
    const bool is_short = test.spec.type.size() * test.spec.count <= unbudgeted_size;
    if (is_dense_ && ranks <= max_unbudgeted_ranks && is_short) return;
    Count budget = is_dense_ ? 50'000 : 10'000;
    if (is_dense_ && ranks <= max_ranks_with_large_budget) budget *= 20;
    test.step_budget = budget + (ranks <= max_unbudgeted_ranks ? 8 * ranks * ranks : 256 * ranks);
  }

  void add_every_combination() {
    for (const Length& length : lengths_.values()) {
      for (const EndpointId root : roots_.values()) {
        for (const int in_place : in_place_.values()) {
          for (const OpKind op : ops_.values()) add({length, root, in_place, op});
        }
      }
    }
  }

  const Sample& sample_for(OpKind op) {
    static const Sample rounding{Datatype{Primitive::float32}, {}, Op{PredefinedOp::sum}};
    if (!is_reduction(collective_)) return generator_.one_of(movement_samples());
    if (op == OpKind::rounding) return rounding;
    if (op == OpKind::predefined) return generator_.one_of(predefined_samples());
    return generator_.one_of(user_op_samples(op == OpKind::commuting));
  }

  /// Sets the count, and draws the parameters.
  void set_length(CollectiveSpec& spec, const Length& length) {
    const Count element = std::max<Count>(spec.type.size().value, 1);
    Count segment = 1;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const Count value = spec.selection.values[i] = parameters_[i].draw(generator_);
      if (is_size(i)) segment = std::max(segment, value / element);
    }
    const Count base = length.base == Length::Base::segment ? length.multiple * segment
                                                            : length.multiple / element;
    const Count multiple =
        length.alignment * (algorithm_ != nullptr ? algorithm_->count_multiple : 1);
    spec.count = (std::max<Count>(base + length.extra, 0) + multiple - 1) / multiple * multiple;
  }

  /// Thousands of segments would show no more than `max_segments` do.
  void enlarge_segments(CollectiveSpec& spec, Count max_segments) const {
    const Count size = spec.count * std::max<Count>(spec.type.size().value, 1);
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      Count& value = spec.selection.values[i];
      if (!is_size(i) || value == 0) continue;
      value = std::clamp(size / max_segments, value, algorithm_->parameters[i].maximum);
    }
  }

  bool is_size(std::size_t parameter) const {
    return algorithm_->parameters[parameter].kind == Parameter::Kind::size;
  }

  void set_sample(CollectiveSpec& spec, OpKind op) {
    const Sample& sample = sample_for(op);
    spec.type = sample.type;
    spec.other_type = sample.other_type;
    spec.mixes_by_rank = !sample.other_type.is_null() && generator_.below(2) == 1;
    spec.op = sample.op;
  }

  /// False if the case is left out.
  bool add(const Choice& choice) {
    Case test{.mode = modes_.draw(generator_), .seed = options_.seed + generator_.below(2)};
    CollectiveSpec& spec = test.spec;
    spec.collective = collective_;
    if (algorithm_ != nullptr) spec.selection = Selection{*algorithm_};
    spec.first_group = groups_.first;
    spec.second_group = groups_.second;
    if (topologies_) spec.topology = topologies_->draw(generator_);
    spec.root = choice.root;
    spec.in_place = choice.in_place == 1;
    spec.nodes = make_nodes(node_patterns_.draw(generator_), groups_.ranks(), generator_);
    if (collective_ != Collective::barrier) set_sample(spec, choice.op);
    if (has_counts(collective_) || groups_.second > 0) spec.spread = spreads_.draw(generator_);
    spec.scattered =
        has_counts(collective_) && !is_reduction(collective_) && generator_.below(2) == 1;
    set_length(spec, choice.length);

    const Count drawn_count = spec.count;
    if (is_refused(spec) && !search_->repair(spec, generator_)) return false;
    constexpr Count max_segments = 12;
    if (choice.length.base != Length::Base::segment || spec.count != drawn_count)
      enlarge_segments(spec, max_segments);
    if (buffer_footprint(spec) > options_.largest) return false;
    cases_.push_back(std::move(test));
    return true;
  }

  bool is_refused(const CollectiveSpec& spec) const {
    return algorithm_ != nullptr && RankCalls{spec}.refusal().has_value();
  }

  Collective collective_;
  const Algorithm* algorithm_;
  Groups groups_;
  MatrixOptions options_;
  RandomGenerator generator_;
  ShuffledSampler<Length> lengths_;
  ShuffledSampler<EndpointId> roots_;
  ShuffledSampler<int> in_place_;
  ShuffledSampler<OpKind> ops_;
  ShuffledSampler<Spread> spreads_{{Spread::equal, Spread::uneven, Spread::uneven, Spread::sparse}};
  ShuffledSampler<NodePattern> node_patterns_{list_node_patterns(algorithm_)};
  ShuffledSampler<Mode> modes_{{Mode::blocking, Mode::blocking, Mode::blocking, Mode::blocking,
                                Mode::blocking, Mode::nonblocking, Mode::persistent}};
  std::vector<ShuffledSampler<Count>> parameters_;
  std::optional<ShuffledSampler<VirtualTopology::Pointer>> topologies_;
  bool is_dense_ = false;
  bool is_sparse_ = false;
  std::optional<PreconditionSearch> search_;
  std::vector<Case> cases_;
};

}  // namespace

Level parse_level(std::string_view name) {
  return static_cast<Level>(
      index_of_name("level", name, std::to_array<std::string_view>({"quick", "thorough"})));
}

std::vector<Case> matrix_cases(Collective collective, const Algorithm* algorithm, Groups groups,
                               const MatrixOptions& options) {
  return Generator{collective, algorithm, groups, options}.generate();
}

std::vector<Case> make_sampled_cases(const Algorithm& algorithm, Groups groups,
                                     const MatrixOptions& options) {
  return Generator{algorithm.collective, &algorithm, groups, options}.generate_sample();
}

}  // namespace collsim::verify
