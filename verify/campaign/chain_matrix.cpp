#include "collsim/verify/campaign/chain_matrix.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collsim/platform/sharp_grant/sharp_grant.hpp"
#include "collsim/verify/campaign/shuffled_sampler.hpp"

namespace collsim::verify {
namespace {

enum class Shape : std::uint8_t { star, two_levels, three_levels };
enum class Switches : std::uint8_t { none, plain, low_latency, streaming, no_group, no_lock };

SwitchTree tree_of(Shape shape, const CollectiveSpec& spec) {
  SwitchTree switch_tree;
  const int leaves = shape == Shape::star ? 1 : 3;
  for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
    const int node = spec.nodes.empty() ? rank : spec.nodes[rank];
    switch_tree.leaf_of.push_back((shape == Shape::two_levels ? node / 2 : node) % leaves);
  }
  if (shape == Shape::two_levels) switch_tree.parents = {3, 3, 3};
  if (shape == Shape::three_levels) switch_tree.parents = {3, 3, 4, 5, 5};
  switch_tree.parents.push_back(SwitchTree::no_parent);
  return switch_tree;
}

std::optional<SwitchTree> switches_of(Shape shape, Switches switches, const CollectiveSpec& spec) {
  if (switches == Switches::none) return std::nullopt;
  SwitchTree switch_tree = tree_of(shape, spec);
  if (switches == Switches::plain) return switch_tree;

  // Small enough that small calls fill the window, and that large ones still have few fragments.
  constexpr Count max_fragments = 16;
  const Count size = spec.count * spec.type.size().value * spec.ranks();
  platform::SharpGrant grant{
      .payload = Bytes{std::max<Count>(8, size / spec.ranks() / max_fragments)}, .window = 2};
  if (is_reduce_scatter(spec.collective)) grant.payload.value *= spec.ranks();
  if (switches != Switches::low_latency) {
    grant.streaming_from = Bytes{32};
    grant.streaming_rate = BytesPerSecond{1};
  }
  grant.has_group = switches != Switches::no_group;
  grant.has_streaming_lock = switches != Switches::no_lock;
  switch_tree.capabilities = platform::encode_sharp_grant(grant);
  return switch_tree;
}

/// Changes a case so that a GPU kernel's switches are likely to serve it, and not to decline.
void make_offloadable(CollectiveSpec& spec, RandomGenerator& generator) {
  if (is_reduction(spec.collective)) {
    spec.type = Datatype{Primitive::int32};
    spec.op = Op{PredefinedOp::sum};
  }
  const int rank_count = spec.ranks();
  int node_count = spec.collective == Collective::allreduce
                       ? 1 + static_cast<int>(generator.below(std::max(rank_count / 2, 2)))
                       : 1;
  while (rank_count % node_count != 0) --node_count;
  const bool is_cyclic = generator.below(2) == 0;
  spec.nodes.resize(rank_count);
  for (int rank = 0; rank < rank_count; ++rank)
    spec.nodes[rank] = is_cyclic ? rank % node_count : rank / (rank_count / node_count);
}

/// A fault, and the position of the link that meets it.
struct InjectedFault {
  const ChainText* chain;
  std::size_t position;
  Stage stage;
  Injection::Place place;
};

class ChainCaseGenerator {
 public:
  ChainCaseGenerator(Collective collective, std::span<const ChainText> chains, Groups groups,
                     const MatrixOptions& options)
      : chains_{chains},
        algorithms_{algorithms_for(collective, groups.kind())},
        generator_{mix(mix(options.seed, static_cast<std::uint64_t>(collective)),
                       mix(groups.first, groups.second))},
        plain_cases_{matrix_cases(collective,
                                  &find_algorithm(collective, groups.kind(), automatic_name),
                                  groups, options)} {
    for (const ChainText& chain : chains) {
      built_.push_back(std::make_shared<const Chain>(chain));
      add_faults(chain, *built_.back());
    }
    const int ranks = groups.ranks();
    walks_every_fault_ = options.level == Level::thorough ? ranks <= 9 : ranks == 5;
  }

  std::vector<Case> generate() && {
    for (const Case& plain : plain_cases_) add_faultless(plain);
    if (faults_.empty() || plain_cases_.empty()) return std::move(cases_);
    constexpr std::size_t sampled = 4;
    for (std::size_t i = 0; i < (walks_every_fault_ ? faults_.size() : sampled); ++i) {
      const InjectedFault& injected_fault =
          walks_every_fault_ ? faults_[i] : generator_.one_of(faults_);
      add_faulty(injected_fault, false);
      const CollectiveSpec& any = plain_cases_.front().spec;
      if (allows_in_place(any.collective, any.communicator())) add_faulty(injected_fault, true);
    }
    return std::move(cases_);
  }

 private:
  void add_faults(const ChainText& text, const Chain& chain) {
    using enum Injection::Place;
    for (std::size_t position = 0; position < text.links.size(); ++position) {
      const Component::Traits traits = chain.traits_of(position);
      for (const Stage stage : traits.stages) {
        faults_.push_back({&text, position, stage, one_rank});
        faults_.push_back({&text, position, stage, all_ranks});
        if (traits.uses_switches) faults_.push_back({&text, position, stage, a_switch});
      }
    }
  }

  void add_faultless(Case test) {
    CollectiveSpec& spec = test.spec;
    const std::size_t which = generator_.below(chains_.size());
    spec.chain = built_[which];
    // With one of the catalogue behind the components, its nested calls come back to them.
    if (generator_.below(3) == 0 && spec.count <= largest_for_any_algorithm) {
      ChainText text = chains_[which];
      const Algorithm* last = generator_.one_of(algorithms_);
      if (!last->is_plugged_in) text.links.push_back({std::string{last->name}});
      spec.chain = std::make_shared<const Chain>(std::move(text));
    }
    spec.switch_tree = switches_of(shapes_.draw(generator_), switches_.draw(generator_), spec);
    spec.is_finalizing = spec.collective == Collective::barrier && generator_.below(2) == 0;
    cases_.push_back(std::move(test));
  }

  /// On data that any component takes, so that only the faults make them decline.
  void add_faulty(const InjectedFault& injected_fault, bool in_place) {
    Case test = generator_.one_of(plain_cases_);
    CollectiveSpec& spec = test.spec;
    spec.in_place = in_place;
    spec.count = 1 + static_cast<Count>(generator_.below(12));
    spec.type = Datatype{Primitive::int32};
    spec.other_type = {};
    if (is_reduction(spec.collective)) spec.op = Op{PredefinedOp::sum};
    spec.nodes.clear();
    spec.switch_tree = switches_of(shapes_.draw(generator_), Switches::streaming, spec);
    if (generator_.below(4) != 0) test.mode = Mode::blocking;

    ChainText text = *injected_fault.chain;
    const Chain& chain = *built_[injected_fault.chain - chains_.data()];
    const std::string& target = text.links[injected_fault.position].name;
    for (std::size_t before = 0; before < injected_fault.position; ++before) {
      std::vector<Stage> stages = chain.traits_of(before).stages;
      std::erase(stages, Stage::error);
      if (stages.empty() || text.links[before].name == target) continue;
      text.faults.push_back({text.links[before].name, generator_.one_of(stages),
                             Injection::Place::one_rank, any_rank(spec)});
    }
    text.faults.push_back(
        {target, injected_fault.stage, injected_fault.place,
         injected_fault.place == Injection::Place::one_rank ? any_rank(spec) : 0});
    narrow_fault(text.faults.back(), chain.traits_of(injected_fault.position), test);
    spec.chain = std::make_shared<const Chain>(std::move(text));
    cases_.push_back(std::move(test));
  }

  /// Some faults strike only one transport, or only the first of two calls, which shows the
  /// recovery.
  void narrow_fault(Injection& fault, const Component::Traits& traits, Case& test) {
    if (!traits.transports.empty() && generator_.below(2) == 0)
      fault.transport = generator_.one_of(traits.transports);
    const bool runs_once = fault.stage == Stage::context || fault.stage == Stage::creation;
    if (runs_once || generator_.below(4) != 0) return;
    fault.call_number = 1;
    test.spec.calls = 2;
  }

  EndpointId any_rank(const CollectiveSpec& spec) {
    return static_cast<EndpointId>(generator_.below(spec.ranks()));
  }

  static constexpr Count largest_for_any_algorithm = 1024;

  std::span<const ChainText> chains_;
  std::span<const Algorithm* const> algorithms_;
  RandomGenerator generator_;
  std::vector<Case> plain_cases_;
  std::vector<std::shared_ptr<const Chain>> built_;
  std::vector<InjectedFault> faults_;
  bool walks_every_fault_ = false;
  ShuffledSampler<Shape> shapes_{{Shape::star, Shape::two_levels, Shape::three_levels}};
  ShuffledSampler<Switches> switches_{{Switches::none, Switches::plain, Switches::low_latency,
                                       Switches::low_latency, Switches::streaming,
                                       Switches::streaming, Switches::no_group, Switches::no_lock}};
  std::vector<Case> cases_;
};

}  // namespace

std::vector<ChainText> sample_chains() {
  const std::vector<std::string_view> names = component_names();
  std::size_t max_samples = 1;
  for (const std::string_view name : names) {
    max_samples = std::max(max_samples, sample_settings_of(name).size());
  }
  std::vector<ChainText> chains;
  for (std::size_t sample = 0; sample < max_samples; ++sample) {
    for (std::size_t first = 0; first < names.size(); ++first) {
      std::string text;
      for (std::size_t i = 0; i < names.size(); ++i) {
        const std::string_view name = names[(first + i) % names.size()];
        const auto samples = sample_settings_of(name);
        text +=
            fmt::format("{}({}),", name, samples.empty() ? "" : samples[sample % samples.size()]);
      }
      chains.push_back(parse_chain(text));
    }
  }
  return chains;
}

std::vector<Case> chain_cases(Collective collective, std::span<const ChainText> chains,
                              Groups groups, const MatrixOptions& options) {
  if (!is_defined_on(collective, groups.kind()) || chains.empty()) return {};
  return ChainCaseGenerator{collective, chains, groups, options}.generate();
}

std::vector<Case> make_algorithm_cases(const Algorithm& algorithm, Groups groups,
                                       const MatrixOptions& options) {
  std::vector<Case> cases = matrix_cases(algorithm.collective, &algorithm, groups, options);
  if (!algorithm.uses_nvswitch && !algorithm.uses_rail_switches) return cases;
  RandomGenerator generator{mix(options.seed, groups.first)};
  ShuffledSampler<Shape> shapes{{Shape::star, Shape::two_levels, Shape::three_levels}};
  for (Case& test : cases) {
    if (generator.below(4) != 0) make_offloadable(test.spec, generator);
    if (!algorithm.uses_rail_switches) continue;
    const Switches switches = generator.below(8) == 0 ? Switches::plain : Switches::streaming;
    test.spec.switch_tree = switches_of(shapes.draw(generator), switches, test.spec);
  }
  return cases;
}

}  // namespace collsim::verify
