#include "collsim/calibration/gpu_fit.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>

#include <fmt/core.h>

#include "collsim/calibration/gpu_parameters.hpp"
#include "collsim/calibration/least_squares.hpp"
#include "collsim/calibration/predict.hpp"
#include "collsim/libraries/library.hpp"

namespace collsim::calibration {
namespace {

/// In one pass over the rows on one node, and in one over the others.
constexpr double gpu_message_budget = 100'000;
constexpr std::size_t min_gpu_row_count = 6;
/// How far a logarithm may move from the base's value: a factor of 400.
constexpr double max_gpu_log_change = 6;
/// The last minimisation treats errors this many times smaller as outliers. Releases of NCCL switch
/// protocols at other sizes than its model does, and such rows must not bias the latencies.
constexpr double final_error_scale = 5;
constexpr Bytes max_short_size{1024};
constexpr std::size_t min_short_row_count = 2;
constexpr Seconds max_overhead_per_hop{2e-6};

GpuProtocol get_protocol(std::string_view algorithm) {
  if (algorithm.ends_with("_ll")) return GpuProtocol::ll;
  if (algorithm.ends_with("_ll128")) return GpuProtocol::ll128;
  return algorithm.contains("nvls") ? GpuProtocol::nvls : GpuProtocol::simple;
}

/// Rows whose times depend on the same parameters.
struct ProtocolGroup {
  std::vector<Measurement> rows;
  std::map<std::vector<double>, std::vector<double>> errors_by_logs;
};

class GpuFitter {
 public:
  GpuFitter(const platform::Description& base, std::span<const Measurement> measurements)
      : base_{base},
        parameters_{list_gpu_parameters(*base.gpu)},
        logs_(parameters_.size()),
        standard_errors_(parameters_.size(), std::numeric_limits<double>::infinity()),
        is_fixed_(parameters_.size()) {
    std::multimap<double, const Measurement*> by_message_count;
    for (const Measurement& row : measurements) {
      if (is_nccl_measurement(row))
        by_message_count.emplace(estimate_row_message_count(row, base), &row);
    }
    std::array<double, 2> totals{};
    for (const auto& [message_count, row] : by_message_count) {
      const bool is_one_node = row->layout.is_one_node();
      std::vector<Measurement>& rows = is_one_node ? node_rows_ : network_rows_;
      totals.at(is_one_node ? 0 : 1) += message_count;
      if (totals.at(is_one_node ? 0 : 1) > gpu_message_budget && rows.size() >= min_gpu_row_count) {
        ++skipped_count_;
      } else {
        rows.push_back(*row);
      }
    }
    if (!network_rows_.empty()) {
      base_.gpu->count = std::ranges::max(network_rows_, {}, [](const Measurement& row) {
                           return row.layout.ranks_per_node;
                         }).layout.ranks_per_node;
    }
  }

  Fit run() {
    fit_short_calls(node_rows_, Subset::node);
    fit_short_calls(network_rows_, Subset::network);
    if (!node_rows_.empty()) fit_rows(node_rows_, Subset::node);
    Estimate nics{.name = "nics", .measurement = "all_reduce_perf on two nodes, from 8 B to 1 GiB"};
    if (!network_rows_.empty()) nics.basis = search_nics();
    nics.value = std::to_string(base_.nics);
    std::vector<Measurement> rows = node_rows_;
    rows.append_range(network_rows_);
    fit_rows(rows, Subset::all);
    fit_rows(rows, Subset::all, final_error_scale);
    discount_call_overhead();

    Fit fit{.platform = apply_logs(logs_), .too_large = skipped_count_, .has_gpu_costs = true};
    for (std::size_t index = 0; index < parameters_.size(); ++index) {
      const GpuParameter& parameter = parameters_[index];
      fit.estimates.push_back({parameter.name, parameter.format(fit.platform),
                               describe_standard_error(standard_errors_[index]),
                               parameter.measurement});
    }
    fit.estimates.push_back(std::move(nics));
    return fit;
  }

 private:
  enum class Subset : std::uint8_t { node, network, all };
  using Groups = std::map<std::pair<GpuProtocol, bool>, ProtocolGroup>;

  platform::Description apply_logs(std::span<const double> logs) const {
    platform::Description cluster = base_;
    for (std::size_t index = 0; index < parameters_.size(); ++index) {
      parameters_[index].scale(
          cluster, std::exp(std::clamp(logs[index], -max_gpu_log_change, max_gpu_log_change)));
    }
    return cluster;
  }

  /// NCCL's choice is a step function of the bandwidths, so it is fixed during each minimisation.
  Groups group_by_choice(std::span<const Measurement> rows) const {
    const platform::Description cluster = apply_logs(logs_);
    Groups groups;
    for (Measurement row : rows) {
      row.selection = select_row_algorithm(row, cluster);
      groups[{get_protocol(row.selection.name()), !row.layout.is_one_node()}].rows.push_back(row);
    }
    return groups;
  }

  std::vector<double> compute_errors(Groups& groups, std::span<const double> logs) const {
    std::vector<double> errors;
    for (auto& [kind, group] : groups) {
      const auto [protocol, spans_nodes] = kind;
      std::vector<double> key;
      for (std::size_t index = 0; index < parameters_.size(); ++index) {
        const GpuParameter& parameter = parameters_[index];
        if ((parameter.protocol == GpuProtocol::none || parameter.protocol == protocol) &&
            (spans_nodes || !parameter.is_network)) {
          key.push_back(logs[index]);
        }
      }
      const auto [entry, is_new] = group.errors_by_logs.try_emplace(std::move(key));
      if (is_new) entry->second = compute_log_errors(apply_logs(logs), group.rows);
      errors.append_range(entry->second);
    }
    return errors;
  }

  /// Fits LL's latencies to the shortest calls alone, and fixes them.
  void fit_short_calls(std::span<const Measurement> rows, Subset subset) {
    if (rows.empty()) return;
    const Bytes smallest = std::ranges::min(rows, {}, &Measurement::size).size;
    const Bytes limit = std::clamp(smallest * 2, Bytes{64}, max_short_size);
    std::vector<Measurement> short_rows{std::from_range, rows};
    std::erase_if(short_rows, [limit](const Measurement& row) { return row.size > limit; });
    if (short_rows.size() < min_short_row_count) return;
    const std::vector<bool> was_fixed = is_fixed_;
    for (std::size_t index = 0; index < parameters_.size(); ++index)
      is_fixed_[index] = !parameters_[index].is_short_call_latency;
    // Without rows on one node, these must also determine the node's latencies.
    const Subset free_subset = node_rows_.empty() ? Subset::all : subset;
    fit_rows(short_rows, free_subset);
    fit_rows(short_rows, free_subset, final_error_scale);
    for (std::size_t index = 0; index < parameters_.size(); ++index) {
      is_fixed_[index] =
          was_fixed[index] || (!is_fixed_[index] && is_in_subset(index, free_subset));
    }
  }

  /// Two nodes alone cannot separate a hop's latency from a cost of each call, and larger jobs
  /// multiply only the first. So a small increase over the base is taken to be the second.
  void discount_call_overhead() {
    const auto has_more_nodes = [](const Measurement& row) { return row.layout.nodes() > 2; };
    const double base_latency = base_.gpu->ll.network_latency.value;
    if (network_rows_.empty() || base_latency == 0 ||
        std::ranges::any_of(network_rows_, has_more_nodes)) {
      return;
    }
    double& log = get_log("gpu.ll.network_latency");
    const double latency = base_latency * std::exp(log);
    if (latency > base_latency)
      log = std::log(std::max(latency - max_overhead_per_hop.value, base_latency) / base_latency);
  }

  double& get_log(std::string_view name) {
    return logs_[std::ranges::find(parameters_, name, &GpuParameter::name) - parameters_.begin()];
  }

  bool is_in_subset(std::size_t index, Subset subset) const {
    return subset == Subset::all || parameters_[index].is_network == (subset == Subset::network);
  }

  void fit_rows(std::span<const Measurement> rows, Subset subset, double error_scale = 1) {
    std::vector<std::size_t> free_indices;
    std::vector<double> start;
    std::vector<double> weights;
    for (std::size_t index = 0; index < parameters_.size(); ++index) {
      if (is_fixed_[index] || !is_in_subset(index, subset)) continue;
      free_indices.push_back(index);
      start.push_back(logs_[index]);
      weights.push_back(parameters_[index].prior_weight * error_scale);
    }
    const auto expand_logs = [&](std::span<const double> free_logs) {
      std::vector<double> logs = logs_;
      for (std::size_t index = 0; index < free_indices.size(); ++index)
        logs[free_indices[index]] = free_logs[index];
      return logs;
    };
    Groups groups = group_by_choice(rows);
    const auto compute_scaled_errors = [&](std::span<const double> logs) {
      std::vector<double> errors = compute_errors(groups, expand_logs(logs));
      for (double& error : errors) error *= error_scale;
      return errors;
    };
    const Minimum minimum = minimise(compute_scaled_errors, start, weights);
    logs_ = expand_logs(minimum.parameters);
    for (std::size_t index = 0; error_scale == 1 && index < free_indices.size(); ++index)
      standard_errors_[free_indices[index]] = minimum.standard_errors[index];
  }

  /// Starts `bandwidth` from the longest call: an error beyond the loss's scale has little
  /// gradient.
  void guess_bandwidth() {
    const Measurement& longest = *std::ranges::max_element(network_rows_, {}, &Measurement::time);
    if (longest.time < Seconds{500e-6}) return;
    get_log("bandwidth") += compute_log_errors(apply_logs(logs_), {&longest, 1}).front();
  }

  /// Fits the network's parameters for `nic_count` adapters, and returns the cost.
  double fit_network(int nic_count) {
    base_.nics = nic_count;
    guess_bandwidth();
    fit_rows(network_rows_, node_rows_.empty() ? Subset::all : Subset::network);
    double cost = 0;
    for (const double error : compute_log_errors(apply_logs(logs_), network_rows_))
      cost += robust_cost(error);
    return cost;
  }

  /// Keeps the base's adapters unless another number is clearly better. Returns the basis.
  std::string search_nics() {
    const std::vector<double> start = logs_;
    const int base_count = std::min(base_.nics, base_.gpu->count);
    int best_count = base_count;
    double best_cost = fit_network(best_count);
    double worst_cost = best_cost;
    std::vector<double> best_logs = logs_;
    int candidate_count = 1;
    for (const int count : {8, 4, 2, 1}) {
      if (count == base_count || count > base_.gpu->count) continue;
      ++candidate_count;
      logs_ = start;
      const double cost = fit_network(count);
      worst_cost = std::max(worst_cost, cost);
      if (!is_clearly_lower(cost, best_cost)) continue;
      best_count = count;
      best_cost = cost;
      best_logs = logs_;
    }
    base_.nics = best_count;
    logs_ = std::move(best_logs);
    return is_clearly_lower(best_cost, worst_cost) ? fmt::format("the best of {}", candidate_count)
                                                   : "";
  }

  platform::Description base_;
  std::vector<GpuParameter> parameters_;
  std::vector<Measurement> node_rows_;
  std::vector<Measurement> network_rows_;
  std::size_t skipped_count_ = 0;
  /// For each parameter: the logarithm of its value over the base's.
  std::vector<double> logs_;
  std::vector<double> standard_errors_;
  std::vector<bool> is_fixed_;
};

}  // namespace

bool is_nccl_measurement(const Measurement& row) {
  if (row.pattern != Pattern::collective || !row.is_library_version) return false;
  const auto choice = libraries::identify_library(row.library);
  return choice && choice->library->name == "nccl";
}

std::string_view find_gpu_preset(std::span<const Measurement> rows) {
  // The first match counts.
  constexpr auto presets =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"gb200", "gb200_nvl72"},
                                                                    {"gb300", "gb200_nvl72"},
                                                                    {"b200", "dgx_b200"},
                                                                    {"b300", "dgx_b200"},
                                                                    {"h100", "dgx_h100"},
                                                                    {"h20", "dgx_h100"},
                                                                    {"h800", "dgx_h100"},
                                                                    {"a100", "dgx_a100"},
                                                                    {"a800", "dgx_a100"},
                                                                    {"v100", "dgx_a100"}});
  for (const Measurement& row : rows) {
    for (const auto& [model, preset] : presets) {
      if (row.gpu_model.contains(model)) return preset;
    }
  }
  return {};
}

void adapt_rows_to_gpus(Measurements& measurements, const platform::Gpu& gpu) {
  constexpr int max_gpus_per_host = 16;
  for (Measurement& row : measurements.rows) {
    if (row.pattern == Pattern::collective && row.library.empty() && !row.on_gpu &&
        row.selection.name() == automatic_name) {
      row.library = "nccl";
      measurements.notes.insert("collectives that name no library are taken to be NCCL's");
    }
    const int domain_size = std::min(row.layout.ranks, gpu.count);
    if (gpu.count > max_gpus_per_host && row.layout.ranks_per_node < domain_size) {
      row.layout.ranks_per_node = domain_size;
      measurements.notes.insert(
          fmt::format("the hosts are taken to fill NVLink domains of {} GPUs", gpu.count));
    }
  }
}

Fit fit_gpu_platform(const platform::Description& base, std::span<const Measurement> measurements) {
  return GpuFitter{base, measurements}.run();
}

}  // namespace collsim::calibration
