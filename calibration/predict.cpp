#include "collsim/calibration/predict.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "collsim/calibration/benchmark_loop.hpp"
#include "collsim/core/call/rank_calls.hpp"
#include "collsim/libraries/library.hpp"
#include "collsim/scenarios/communicators.hpp"
#include "collsim/sim/analysis/message_estimate.hpp"
#include "collsim/sim/executor/simulate.hpp"
#include "collsim/sim/network/cluster.hpp"

namespace collsim::calibration {
namespace {

CollectiveSpec make_spec(const Measurement& row) {
  CollectiveSpec spec{.collective = row.selection.algorithm->collective,
                      .selection = row.selection,
                      .first_group = row.layout.ranks,
                      .count = row.size.value};
  for (int rank = 0; rank < row.layout.ranks; ++rank)
    spec.nodes.push_back(rank / row.layout.ranks_per_node);
  if (is_reduction(spec.collective)) {
    const bool is_in_words = row.size.value % 4 == 0;
    spec.type = Datatype{is_in_words ? Primitive::int32 : Primitive::uint8};
    spec.count /= spec.type.size().value;
    spec.op = Op{PredefinedOp::sum};
  }
  return spec;
}

bool is_library_default(const Measurement& row) { return row.selection.name() == automatic_name; }

/// Nothing if the row's library is unknown, or is NCCL and the platform has no GPUs.
std::optional<libraries::LibraryChoice> find_row_library(const Measurement& row,
                                                         const platform::Description& description) {
  auto choice = libraries::identify_library(row.library);
  if (choice && choice->library->name == "nccl" && !description.gpu) return std::nullopt;
  return choice;
}

/// Returns the version of the spec's algorithm that the row's library runs, if that is known.
Selection select_in_library(const Measurement& row, const CollectiveSpec& spec,
                            const platform::Description& description) {
  // A benchmark's own version also copies the vector and allocates buffers, as Open MPI's does.
  const auto choice = row.is_library_version ? find_row_library(row, description)
                                             : libraries::identify_library("openmpi");
  if (!choice) return spec.selection;
  if (spec.selection.name() == automatic_name)
    return choice->select(spec, Mode::blocking, description);
  const auto has_algorithm = choice->library->has_algorithm;
  if (has_algorithm == nullptr || !has_algorithm(*spec.selection.algorithm)) return spec.selection;
  return choice->force(spec.selection).select(spec, Mode::blocking, description);
}

Selection select_barrier(const Measurement& row, const CollectiveSpec& call,
                         const platform::Description& description) {
  const CollectiveSpec barrier{
      .collective = Collective::barrier, .first_group = call.first_group, .nodes = call.nodes};
  if (const auto choice = find_row_library(row, description))
    return choice->select(barrier, Mode::blocking, description);
  return parse_selection(Collective::barrier, CommunicatorKind::intra, "dissemination");
}

Prediction predict_collective(const Measurement& row, sim::Cluster& cluster,
                              const platform::Description& description) {
  CollectiveSpec spec = make_spec(row);
  spec.selection = select_in_library(row, spec, description);
  const std::vector<platform::NodeId> hosts(spec.nodes.begin(), spec.nodes.end());
  const platform::HostCosts& costs = description.costs;
  if (spec.selection.algorithm->is_gpu_kernel) {
    const sim::Timing timing =
        time_back_to_back(scenarios::make_specs(spec, description, hosts).front(),
                          row.iteration_count, cluster, {nullptr, costs, hosts});
    return {timing.time, timing.messages};
  }
  const sim::Timing timing = row.follows_barrier
                                 ? time_in_loop(spec, select_barrier(row, spec, description),
                                                cluster, {nullptr, costs, hosts})
                                 : sim::simulate(spec, {cluster.new_network().get(), costs, hosts});
  return {timing.time, timing.messages};
}

/// Pairs share their adapters or their node's memory. In a stream, overheads and transfers overlap.
Prediction predict_pairs(const Measurement& row, platform::Fabric& fabric,
                         const platform::Description& description) {
  const bool is_within_node = row.layout.is_one_node();
  const platform::HostCosts costs = is_within_node && description.inner
                                        ? description.inner->override_costs(description.costs)
                                        : description.costs;
  const platform::FlowKey key{
      {.node = 0, .rank = 0},
      {.node = is_within_node ? 0 : 1, .rank = 1},
      0,
      costs.is_eager(row.size) ? platform::Protocol::eager : platform::Protocol::rendezvous};
  const platform::MessageTime alone = fabric.uncontended(key, row.size + costs.header);
  Seconds transfer = alone.transfer;
  if (!is_within_node) {
    const int ranks_per_adapter = (row.layout.ranks_per_node - 1) / description.nics + 1;
    transfer = transfer * ranks_per_adapter;
  } else if (description.inner && description.inner->total_bandwidth) {
    const int pair_count = row.layout.ranks / 2;
    transfer = std::max(transfer, row.size * pair_count / *description.inner->total_bandwidth);
  }
  if (row.pattern == Pattern::stream) return {std::max(costs.send_overhead, transfer)};
  return {costs.send_overhead + alone.latency + transfer + costs.receive_overhead};
}

}  // namespace

std::string get_algorithm_name(const Measurement& row, const platform::Description& description) {
  if (row.pattern != Pattern::collective || !is_library_default(row)) return row.algorithm();
  return to_string(libraries::unwrap_selection(select_row_algorithm(row, description)));
}

Selection select_row_algorithm(const Measurement& row, const platform::Description& description) {
  return select_in_library(row, make_spec(row), description);
}

void leave_out_inapplicable(Measurements& measurements) {
  std::erase_if(measurements.rows, [&measurements](const Measurement& row) {
    if (row.pattern != Pattern::collective || is_library_default(row)) return false;
    CollectiveSpec spec = make_spec(row);
    spec.selection = select_in_library(row, spec, {});
    const auto refusal = RankCalls{spec}.refusal();
    if (refusal) ++measurements.left_out[fmt::format("{}: {}", row.benchmark(), *refusal)];
    return refusal.has_value();
  });
}

double estimate_row_message_count(const Measurement& row,
                                  const platform::Description& description) {
  if (row.pattern != Pattern::collective) return 0;
  CollectiveSpec spec = make_spec(row);
  spec.selection = select_in_library(row, spec, description);
  return sim::estimate_message_count(spec);
}

std::vector<Prediction> predict(const platform::Description& description,
                                std::span<const Measurement> rows) {
  sim::Cluster cluster{description, sim::Model::flow};
  std::vector<Prediction> predictions;
  for (const Measurement& row : rows) {
    predictions.push_back(row.pattern == Pattern::collective
                              ? predict_collective(row, cluster, description)
                              : predict_pairs(row, cluster.fabric(), description));
  }
  return predictions;
}

std::vector<double> compute_log_errors(const platform::Description& description,
                                       std::span<const Measurement> rows) {
  std::vector<double> errors;
  errors.reserve(rows.size());
  for (const Prediction& prediction : predict(description, rows))
    errors.push_back(std::log(prediction.time.value / rows[errors.size()].time.value));
  return errors;
}

}  // namespace collsim::calibration
