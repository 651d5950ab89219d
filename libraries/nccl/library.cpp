#include "collsim/libraries/nccl/library.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "collsim/algorithms/nccl/channel.hpp"
#include "collsim/algorithms/nccl/declines.hpp"
#include "collsim/core/nodes.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"

namespace collsim::libraries::nccl {
namespace {

constexpr auto option_names = std::to_array<std::string_view>({"algorithm", "protocol"});

constexpr auto all_choices = std::to_array<Choice>({{Pattern::ring, Protocol::ll},
                                                    {Pattern::ring, Protocol::ll128},
                                                    {Pattern::ring, Protocol::simple},
                                                    {Pattern::tree, Protocol::ll},
                                                    {Pattern::tree, Protocol::ll128},
                                                    {Pattern::tree, Protocol::simple},
                                                    {Pattern::collnet_direct},
                                                    {Pattern::collnet_chain},
                                                    {Pattern::nvls},
                                                    {Pattern::nvls_tree},
                                                    {Pattern::pat}});

std::string_view get_name(Protocol protocol) {
  return protocol_names[std::to_underlying(protocol)];
}

bool has_protocols(Pattern pattern) { return pattern == Pattern::ring || pattern == Pattern::tree; }
bool uses_nvswitch(Pattern pattern) {
  return pattern == Pattern::nvls || pattern == Pattern::nvls_tree;
}
bool is_collnet(Pattern pattern) {
  return pattern == Pattern::collnet_direct || pattern == Pattern::collnet_chain;
}

std::string make_algorithm_name(Choice choice) {
  const std::string_view pattern = pattern_names[std::to_underlying(choice.pattern)];
  return has_protocols(choice.pattern)
             ? fmt::format("nccl_{}_{}", pattern, get_name(choice.protocol))
             : fmt::format("nccl_{}", pattern);
}

Selection find_selection(Collective collective, std::string_view name) {
  return Selection{find_algorithm(collective, CommunicatorKind::intra, name)};
}

bool can_use_nvswitch(const Job& job, const CollectiveSpec& spec) {
  return job.platform.gpu->nvls && job.get_ranks_per_node() > 2 && job.has_equal_nodes &&
         (!is_reduction(spec.collective) ||
          algorithms::nccl::can_reduce_in_nvswitch(spec.type.uniform_primitive(),
                                                   spec.op.predefined()));
}

bool can_use_sharp(const Job& job, const CollectiveSpec& spec) {
  return job.platform.sharp && job.platform.sharp->streams && job.has_equal_nodes &&
         is_reduction(spec.collective) &&
         algorithms::nccl::can_reduce_in_network(spec.type.uniform_primitive(),
                                                 spec.op.predefined());
}

/// One simulated channel stands for all that share a path, as those within a node all do.
int count_simulated_channels(const Job& job, Choice choice) {
  if (job.node_count == 1) return 1;
  const int count = count_channels(job, choice);
  return std::min({choice.pattern == Pattern::tree ? (count + 1) / 2 : count, job.get_path_count(),
                   algorithms::nccl::Channel::max_count});
}

/// The bytes that a hop's link carries during the hop's latency.
double compute_bandwidth_delay_product(const Job& job, Choice choice) {
  const platform::Description& platform = job.platform;
  const platform::Gpu& gpu = *platform.gpu;
  const platform::GpuProtocolCosts& costs =
      uses_nvswitch(choice.pattern) && gpu.nvls
          ? *gpu.nvls
          : *std::array{&gpu.ll, &gpu.ll128, &gpu.simple}[std::to_underlying(choice.protocol)];
  if (job.node_count == 1) {
    return (platform.inner->latency + costs.inner_latency).value * platform.inner->bandwidth.value *
           costs.inner_efficiency;
  }
  return (platform.link.latency * 2 + costs.network_latency).value * platform.link.bandwidth.value *
         costs.network_efficiency;
}

/// A kernel forwards data as it arrives, so a segment is only as long as it must be to hide the
/// latency of a hop. NCCL shortens it for a small call, whose pipeline would otherwise not fill.
Bytes compute_segment_size(const Job& job, Choice choice) {
  const auto hiding_size = static_cast<Count>(compute_bandwidth_delay_product(job, choice));
  if (uses_nvswitch(choice.pattern) || choice.pattern == Pattern::collnet_direct) {
    // A segment has a part for each rail. Two trees share a rail; a switch halves the hop.
    const Count size = job.node_count == 1 ? hiding_size : hiding_size * job.get_path_count() / 2;
    return std::max(Bytes{size}, kibibytes(32));
  }
  const int thread_block_count = count_channels(job, choice);
  const int pipeline_count =
      std::min(count_simulated_channels(job, choice) * (choice.pattern == Pattern::tree ? 2 : 1),
               thread_block_count);
  // What the thread blocks of one pipeline move in one pass.
  const Count pass_size = (choice.protocol == Protocol::ll ? kibibytes(4) : kibibytes(32)).value *
                          (thread_block_count / pipeline_count);
  if (choice.protocol == Protocol::ll) return Bytes{pass_size};
  constexpr int min_segment_count = 8;
  const Count size = std::max(job.size.value / pipeline_count / min_segment_count, pass_size);
  return std::max(Bytes{std::min(size, hiding_size / (choice.pattern == Pattern::ring ? 1 : 2))},
                  kibibytes(4));
}

struct Restriction {
  std::optional<Pattern> pattern;
  std::optional<Protocol> protocol;
};

/// NCCL_ALGO spells the names without underscores.
Pattern parse_pattern(std::string_view name) {
  for (const auto& [index, known] : std::views::enumerate(pattern_names)) {
    std::string joined{known};
    std::erase(joined, '_');
    if (equal_ignoring_case(name, joined)) return static_cast<Pattern>(index);
  }
  return static_cast<Pattern>(index_of_name("NCCL algorithm", name, pattern_names));
}

Restriction read_restriction(const Options& options) {
  Restriction restriction;
  if (const auto name = options.find("algorithm"); name != options.end()) {
    if (const auto choice = find_choice(cut(name->second, '(').first))
      return {choice->pattern, choice->protocol};
    restriction.pattern = parse_pattern(name->second);
  }
  if (const auto name = options.find("protocol"); name != options.end()) {
    restriction.protocol =
        static_cast<Protocol>(index_of_name("NCCL protocol", name->second, protocol_names));
  }
  return restriction;
}

/// Keeps the choices whose `member` is `required`, unless that would leave none.
template <class Member>
void restrict_choices(std::vector<Choice>& choices, Member Choice::* member,
                      std::optional<Member> required) {
  if (!required || !std::ranges::contains(choices, *required, member)) return;
  std::erase_if(choices, [&](const Choice& choice) { return choice.*member != *required; });
}

Selection select_alltoall(const CollectiveSpec& spec, std::optional<Protocol> protocol) {
  // LL serves a block that fits one channel's buffer. Longer blocks get more of the channels.
  constexpr Bytes ll_limit = kibibytes(16);
  constexpr Bytes size_per_thread_block = kibibytes(64);
  constexpr int channel_count = 32;
  const Bytes block_size = spec.type.size() * spec.count;
  if (!protocol) protocol = block_size <= ll_limit ? Protocol::ll : Protocol::simple;
  const NodeLayout nodes{Group{spec.ranks()}, spec.nodes};
  const bool uses_pxn = spec.collective == Collective::alltoall && nodes.node_count() > 1 &&
                        nodes.size_of(0) > 1 && nodes.is_uniform() && nodes.is_consecutive();
  Selection selection = find_selection(
      spec.collective, fmt::format("nccl_{}_{}", uses_pxn ? "pxn" : "p2p", get_name(*protocol)));
  selection.set("thread_blocks_per_peer",
                std::clamp<Count>(block_size.value / size_per_thread_block.value, 1,
                                  std::max(channel_count / nodes.size_of(0), 1)));
  return selection;
}

/// Whether the catalogue has `pattern` for the collective as an offload, which declines by itself.
bool is_offload_for(Pattern pattern, Collective collective) {
  if (pattern == Pattern::nvls) return !has_root(collective);
  return (uses_nvswitch(pattern) || is_collnet(pattern)) && collective == Collective::allreduce;
}

Selection select_algorithm(const Query& query) {
  const CollectiveSpec& spec = query.spec;
  if (!query.platform.gpu) {
    throw InputError{
        R"("nccl" needs a platform with the key "gpu", such as the preset "dgx_h100")"};
  }
  if (spec.communicator() == CommunicatorKind::inter)
    throw InputError{R"(NCCL has no inter-communicators; give "ranks" in place of "groups")"};
  const Restriction restriction = read_restriction(query.options);
  if (spec.collective == Collective::alltoall || spec.collective == Collective::alltoallv)
    return select_alltoall(spec, restriction.protocol);
  const std::optional<Job> job = make_job(spec, query.platform);
  if (!job) return find_selection(spec.collective, automatic_name);

  if (restriction.pattern && is_offload_for(*restriction.pattern, spec.collective))
    return make_selection(*job, {*restriction.pattern});
  std::vector<Choice> choices = list_choices(*job, spec);
  restrict_choices(choices, &Choice::pattern, restriction.pattern);
  restrict_choices(choices, &Choice::protocol, restriction.protocol);
  return make_selection(*job, std::ranges::min(choices, {}, [&](Choice choice) {
    return estimate_time(*job, choice);
  }));
}

}  // namespace

const Library library{"nccl", option_names, select_algorithm};

std::optional<Job> make_job(const CollectiveSpec& spec, const platform::Description& platform) {
  using enum Collective;
  const Collective collective = spec.collective;
  if (!std::ranges::contains(
          std::array{bcast, reduce, allreduce, allgather, reduce_scatter_block, reduce_scatter},
          collective) ||
      spec.ranks() == 1) {
    return std::nullopt;
  }
  const Count block_count = has_one_vector(collective) ? 1 : spec.ranks();
  const NodeLayout nodes{Group{spec.ranks()}, spec.nodes};
  return Job{platform,           collective,         spec.ranks(),
             nodes.node_count(), nodes.is_uniform(), spec.type.size() * spec.count * block_count};
}

std::vector<Choice> list_choices(const Job& job, const CollectiveSpec& spec) {
  const bool has_nvswitch = can_use_nvswitch(job, spec);
  const bool has_sharp = can_use_sharp(job, spec);
  const auto is_available = [&](Choice choice) {
    const bool needs_sharp =
        is_collnet(choice.pattern) || (choice.pattern == Pattern::nvls && job.node_count > 1);
    if (needs_sharp && !has_sharp) return false;
    if (uses_nvswitch(choice.pattern) && !has_nvswitch) return false;
    return estimate_time(job, choice).has_value();
  };
  return all_choices | std::views::filter(is_available) | std::ranges::to<std::vector>();
}

int count_channels(const Job& job, Choice choice) {
  constexpr std::array<Count, 3> minimum_channel_sizes{4096, 5120, 32768};
  Count minimum_size = minimum_channel_sizes[std::to_underlying(choice.protocol)];
  if (choice.pattern == Pattern::ring && choice.protocol == Protocol::ll)
    minimum_size *= job.rank_count;
  return static_cast<int>(std::clamp<Count>(job.size.value / minimum_size, 1,
                                            std::min(2 * job.get_path_count(), max_branches)));
}

Selection make_selection(const Job& job, Choice choice) {
  Selection selection = find_selection(job.collective, make_algorithm_name(choice));
  for (const Parameter& parameter : selection.algorithm->parameters) {
    if (parameter.name == "segment")
      selection.set(parameter.name, compute_segment_size(job, choice).value);
    if (parameter.name == "channels")
      selection.set(parameter.name, count_simulated_channels(job, choice));
    if (parameter.name == "thread_blocks")
      selection.set(parameter.name, count_channels(job, choice));
  }
  return selection;
}

std::optional<Choice> find_choice(std::string_view algorithm_name) {
  const auto found = std::ranges::find(all_choices, algorithm_name, make_algorithm_name);
  return found == all_choices.end() ? std::nullopt : std::optional{*found};
}

}  // namespace collsim::libraries::nccl
