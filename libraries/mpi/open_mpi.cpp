#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>

#include "collsim/libraries/mpi/model.hpp"
#include "collsim/libraries/mpi/open_mpi_rules.hpp"
#include "collsim/support/error.hpp"

namespace collsim::libraries {
namespace {

/// The `libnbc` component serves all non-blocking and persistent calls.
std::string_view choose_libnbc_algorithm(const CallFeatures& call) {
  using enum Collective;
  const bool is_long = call.op_commutes && call.size >= kibibytes(64);
  switch (call.collective) {
    case barrier:
      return "dissemination";
    case bcast:
      return call.ranks <= 4 ? "linear" : "binomial";
    case allgatherv:
      return "pairwise_shifted";
    case reduce:
      if (call.op_commutes && call.ranks > 2 && call.is_divisible_by_halving())
        return "rabenseifner";
      return is_long && call.ranks <= 4 ? "pipeline(segment=8KiB)" : "binomial";
    case allreduce:
      if (!is_long || call.ranks < 4 || call.is_in_place) return "reduce_bcast";
      return call.is_divisible_by_halving() ? "rabenseifner" : "ring";
    case reduce_scatter:
    case reduce_scatter_block:
      return "reduce_then_scatter";
    default:
      return "linear";
  }
}

/// The fixed rules pass no parameters, which leaves the data unsegmented and in one chain.
Selection select_by_id(const CallFeatures& call, int id) {
  const auto algorithms = algorithms_for(call.collective, CommunicatorKind::intra);
  Selection selection{**std::ranges::find_if(algorithms, [id](const Algorithm* algorithm) {
    return algorithm->peers.open_mpi_id == id && !algorithm->is_plugged_in;
  })};
  for (const Parameter& parameter : selection.algorithm->parameters) {
    if (parameter.name == "segment" || parameter.name == "chains")
      selection.set(parameter.name, parameter.minimum);
  }
  return selection;
}

Selection choose_in_4_1(const CallFeatures& call) {
  if (call.mode != Mode::blocking) return call.parse(choose_libnbc_algorithm(call));
  const int id = choose_open_mpi_4_1_id(call);
  // The `basic` component serves the collectives that `tuned` has no fixed rules for.
  return id == 0 ? call.parse("linear") : select_by_id(call, id);
}

Selection choose_in_4_0(const CallFeatures& call) {
  const std::string_view name = choose_open_mpi_4_0_algorithm(call);
  return name.empty() || call.mode != Mode::blocking ? choose_in_4_1(call) : call.parse(name);
}

/// The `han` component outranks `tuned` where nodes are shared, and calls it on each level.
Selection choose_in_5_0(const CallFeatures& call) {
  using enum Collective;
  const bool is_han_collective = std::ranges::contains(
      std::array{barrier, bcast, reduce, allreduce, gather, scatter, allgather}, call.collective);
  const bool uses_han = is_han_collective && call.mode == Mode::blocking &&
                        call.is_hierarchical() && call.has_equal_nodes && call.op_commutes;
  return uses_han ? call.parse("two_level") : choose_in_4_1(call);
}

/// Empty if the requested algorithm accepts the call.
std::string_view find_open_mpi_fallback(std::string_view name, const CallFeatures& call) {
  using enum Collective;
  if (is_alltoall(call.collective) && call.is_in_place) return "pairwise_shifted";
  if (name == "windowed") return "linear";  // The window is unlimited by default.
  if (name == "rabenseifner" && (!call.is_divisible_by_halving() || !call.op_commutes))
    return "linear";
  if (name.starts_with("scatter_") && call.count < call.ranks) return "linear";
  if (call.collective == allreduce && name.ends_with("ring") && call.count < call.ranks)
    return "recursive_doubling";
  if (call.collective == allgather && name == "recursive_doubling" &&
      !call.has_power_of_two_ranks())
    return "bruck";
  return name == "neighbor_exchange" && call.ranks % 2 != 0 ? "ring" : "";
}

Selection apply_open_mpi_fallback(const Selection& requested, const CallFeatures& call) {
  if (requested.name() == "split_binary") {
    const Count segment = requested.values.front();
    if (call.count < 2 || segment > call.count / 2 * (call.size.value / call.count))
      return call.parse(fmt::format("pipeline(segment={})", segment));
  }
  const std::string_view fallback = find_open_mpi_fallback(requested.name(), call);
  return fallback.empty() ? requested : call.parse(fallback);
}

Selection select_open_mpi(const Query& query) {
  const auto version = query.options.find("version");
  const MpiModel* model =
      version == query.options.end() ? &open_mpi_4_1_model : find_open_mpi_model(version->second);
  if (model == nullptr) {
    throw InputError{fmt::format(R"(the version "{}" is not a release number; give one like "4.1")",
                                 version->second)};
  }
  return select_with_model(open_mpi_library, *model, query);
}

constexpr auto open_mpi_options =
    std::to_array<std::string_view>({"version", "algorithm", "segment"});

}  // namespace

constinit const MpiModel open_mpi_4_0_model{"openmpi_4_0", "Open MPI 4.0", MpiFamily::open_mpi,
                                            choose_in_4_0, apply_open_mpi_fallback};
constinit const MpiModel open_mpi_4_1_model{"openmpi", "Open MPI 4.1", MpiFamily::open_mpi,
                                            choose_in_4_1, apply_open_mpi_fallback};
constinit const MpiModel open_mpi_5_0_model{"openmpi_5_0", "Open MPI 5.0", MpiFamily::open_mpi,
                                            choose_in_5_0, apply_open_mpi_fallback};

constinit const Library open_mpi_library{
    "openmpi", open_mpi_options, select_open_mpi,
    [](const Algorithm& algorithm) { return algorithm.peers.open_mpi_id != 0; }};

const MpiModel* find_open_mpi_model(std::string_view version) {
  int major = 0;
  if (std::from_chars(version.begin(), version.end(), major).ec != std::errc{} || major < 1)
    return nullptr;
  if (major < 4 || version.starts_with("4.0")) return &open_mpi_4_0_model;
  return major == 4 ? &open_mpi_4_1_model : &open_mpi_5_0_model;
}

}  // namespace collsim::libraries
