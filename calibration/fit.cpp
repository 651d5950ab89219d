#include "collsim/calibration/fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include <fmt/core.h>

#include "collsim/calibration/gpu_fit.hpp"
#include "collsim/calibration/objective.hpp"
#include "collsim/reports/accuracy.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::calibration {
namespace {

/// The standard error of a logarithm beyond which a value is no estimate: a factor of 1.5.
constexpr double max_standard_error = 0.4;
/// How far a logarithm may move from the first guess: a factor of 8,000.
constexpr double max_log_change = 9;
/// With a larger size the protocol curve would be a second bandwidth, and no longer a delay.
constexpr double max_protocol_size = 128 * 1024;
/// A stream of messages from this size on shows the adapters' bandwidth.
constexpr Bytes min_long_message = kibibytes(256);
/// Pairs that gain less than this together are within the noise of one pair.
constexpr double min_aggregate_gain = 1.25;

/// The bandwidth of the streams with the most pairs between two nodes, if there are several.
std::optional<double> find_aggregate_bandwidth(std::span<const Measurement> rows) {
  std::map<int, std::vector<double>> by_pair_count;
  for (const Measurement& row : rows) {
    const int pair_count = row.layout.ranks_per_node;
    if (row.pattern == Pattern::stream && row.layout.nodes() == 2 && pair_count > 1 &&
        row.size >= min_long_message) {
      by_pair_count[pair_count].push_back(pair_count * static_cast<double>(row.size.value) /
                                          row.time.value);
    }
  }
  if (by_pair_count.empty()) return std::nullopt;
  return reports::quantile(by_pair_count.rbegin()->second, 0.5);
}

/// Sets what ping-pongs and streams show directly.
Parameters make_first_guess(const platform::Description& base, std::span<const Measurement> rows) {
  Parameters guess{base};
  guess.network.protocols = find_protocols(rows, Layout{2, 1});
  guess.inner.protocols = find_protocols(rows, Layout{2, 2});
  for (PathParameters* path : {&guess.network, &guess.inner}) {
    if (!path->protocols.empty()) path->bandwidth = 1 / path->protocols.back().time.slope;
  }
  const std::optional<double> aggregate = find_aggregate_bandwidth(rows);
  if (!aggregate || guess.network.protocols.empty()) return guess;
  const double gain = *aggregate / guess.network.bandwidth;
  guess.nics = std::clamp(static_cast<int>(gain + (min_aggregate_gain - 1)), 1, 64);
  if (gain > min_aggregate_gain * guess.nics) guess.network.bandwidth = *aggregate / guess.nics;
  return guess;
}

class Fitter {
 public:
  Fitter(const platform::Description& base, std::span<const Measurement> measurements)
      : measurements_{measurements},
        guess_{make_first_guess(base, measurements)},
        objective_{guess_, measurements},
        has_measured_nics_{!guess_.network.protocols.empty() &&
                           find_aggregate_bandwidth(measurements).has_value()} {
    for (const FreeParameter& parameter : get_free_parameters()) {
      if (is_defined(parameter) && objective_.has_rows(parameter.scope) &&
          !is_set_by_ping_pong(parameter))
        free_.push_back(&parameter);
    }
    logs_.resize(free_.size());
  }

  Fit run() {
    // Otherwise the network's values would first absorb the effect of a wrong number of adapters.
    if (objective_.has_hierarchical_rows() && objective_.has_network_rows()) {
      run_least_squares(
          [this](const Parameters& trial) { return objective_.compute_flat_errors(trial); });
      search_discrete_values();
    }
    const auto compute_errors = [this](const Parameters& trial) {
      return objective_.compute_errors(trial);
    };
    run_least_squares(compute_errors);
    if (search_discrete_values()) run_least_squares(compute_errors);

    const Parameters best = apply_logs(logs_);
    Fit fit{.platform = best.platform(), .too_large = objective_.get_skipped_count()};
    for (const FreeParameter& parameter : get_free_parameters()) {
      const bool is_replaced =
          is_set_by_ping_pong(parameter) && parameter.name.contains("protocol");
      if (is_defined(parameter) && !is_replaced)
        fit.estimates.push_back(describe(parameter, best, fit.platform));
    }
    fit.estimates.append_range(discrete_estimates_);
    for (const Protocol& protocol : guess_.network.protocols) {
      if (protocol.from > Bytes{}) fit.protocol_switches.push_back(protocol.from);
    }
    return fit;
  }

 private:
  const PathParameters& get_path(Scope scope) const {
    return scope == Scope::within_node ? guess_.inner : guess_.network;
  }

  bool is_defined(const FreeParameter& parameter) const {
    // Each GPU has its own memory.
    return !guess_.base.gpu || !parameter.name.contains("total_bandwidth");
  }

  bool is_set_by_ping_pong(const FreeParameter& parameter) const {
    return parameter.role == FreeParameter::Role::path &&
           !get_path(parameter.scope).protocols.empty();
  }

  Parameters apply_logs(std::span<const double> logs) const {
    Parameters parameters = guess_;
    for (std::size_t i = 0; i < free_.size(); ++i)
      free_[i]->access(parameters) *=
          std::exp(std::clamp(logs[i], -max_log_change, max_log_change));
    for (PathParameters* path : {&parameters.network, &parameters.inner})
      path->protocol_size = std::min(path->protocol_size, max_protocol_size);
    return parameters;
  }

  void run_least_squares(
      const std::function<std::vector<double>(const Parameters&)>& compute_errors) {
    std::vector<double> weights(free_.size());
    std::ranges::transform(free_, weights.begin(), &FreeParameter::prior_weight);
    Minimum minimum =
        minimise([&](std::span<const double> logs) { return compute_errors(apply_logs(logs)); },
                 logs_, weights);
    logs_ = std::move(minimum.parameters);
    standard_errors_ = std::move(minimum.standard_errors);
  }

  /// Tries the values to which no gradient leads. Returns whether any has changed.
  bool search_discrete_values() {
    has_changed_ = false;
    discrete_estimates_.clear();
    const auto format_limit = [](Bytes limit) { return format_size(limit); };
    const std::array limits{kibibytes(1),  kibibytes(4),  kibibytes(8),
                            kibibytes(16), kibibytes(64), kibibytes(256)};
    choose_value(
        {.name = "eager_limit",
         .measurement = "bcast and alltoall between nodes, at each size from 1 to 256 KiB"},
        guess_.network.eager_limit, std::span<const Bytes>{limits}, Scope::between_nodes,
        format_limit);
    choose_value(
        {.name = "inner eager_limit",
         .measurement = "bcast and alltoall inside one node, at each size from 1 to 256 KiB"},
        guess_.inner.eager_limit, std::span<const Bytes>{limits}, Scope::within_node, format_limit);
    constexpr std::array nic_counts{1, 2, 4, 8};
    const bool searches_nics = !has_measured_nics_ && objective_.has_hierarchical_rows();
    choose_value({.name = "nics",
                  .basis = has_measured_nics_ ? "several pairs" : "",
                  .measurement = "long messages from several pairs of two nodes (osu_mbw_mr)"},
                 guess_.nics,
                 std::span<const int>{nic_counts}.first(searches_nics ? nic_counts.size() : 0),
                 Scope::within_node, [](int count) { return std::to_string(count); });
    for (std::size_t index = 0; index < free_.size(); ++index) {
      if (free_[index]->role == FreeParameter::Role::limit) search_limit(index);
    }
    return has_changed_;
  }

  /// `value` is a member of `guess_`. It keeps its value unless a candidate is clearly better.
  template <class Value, class Format>
  void choose_value(Estimate estimate, Value& value, std::span<const Value> candidates, Scope scope,
                    Format format) {
    Value best = value;
    double best_cost = objective_.compute_cost(apply_logs(logs_), scope);
    double worst_cost = best_cost;
    for (const Value& candidate : candidates) {
      value = candidate;
      const double cost = objective_.compute_cost(apply_logs(logs_), scope);
      worst_cost = std::max(worst_cost, cost);
      if (!is_clearly_lower(cost, best_cost)) continue;
      best = candidate;
      best_cost = cost;
      has_changed_ = true;
    }
    value = best;
    estimate.value = format(best);
    if (is_clearly_lower(best_cost, worst_cost))
      estimate.basis = fmt::format("the best of {}", candidates.size());
    discrete_estimates_.push_back(std::move(estimate));
  }

  void search_limit(std::size_t index) {
    const auto compute_cost = [&](std::span<const double> logs) {
      return objective_.compute_cost(apply_logs(logs), free_[index]->scope) +
             robust_cost(free_[index]->prior_weight * logs[index]);
    };
    std::vector<double> trial = logs_;
    for (const double factor : {0.5, 0.25, 0.1, 0.03}) {
      trial[index] = std::log(factor);
      if (!is_clearly_lower(compute_cost(trial), compute_cost(logs_))) continue;
      logs_ = trial;
      has_changed_ = true;
    }
  }

  Estimate describe(const FreeParameter& parameter, Parameters best,
                    const platform::Description& cluster) const {
    // These are shown as the platform has them.
    best.network = {cluster.costs.send_overhead.value, cluster.link.latency.value,
                    cluster.link.bandwidth.value, best.network.protocol_time,
                    best.network.protocol_size};
    best.inner.overhead = cluster.inner->send_overhead->value;
    best.inner.latency = cluster.inner->latency.value;
    if (cluster.inner->total_bandwidth)
      best.total_bandwidth = cluster.inner->total_bandwidth->value;
    return {std::string{parameter.name}, parameter.format(parameter.access(best)),
            describe_basis(parameter), parameter.measurement};
  }

  std::string describe_basis(const FreeParameter& parameter) const {
    if (is_set_by_ping_pong(parameter)) return is_shown_by_ping_pong(parameter) ? "ping-pong" : "";
    const auto found = std::ranges::find(free_, &parameter);
    if (found == free_.end()) return {};
    return describe_standard_error(standard_errors_[found - free_.begin()]);
  }

  /// A term of a line is determined only if it is most of the time at some size that was measured.
  bool is_shown_by_ping_pong(const FreeParameter& parameter) const {
    const Layout layout{2, parameter.scope == Scope::within_node ? 2 : 1};
    std::vector<double> sizes;
    for (const Measurement& row : measurements_) {
      if (is_ping_pong_on(row, layout)) sizes.push_back(static_cast<double>(row.size.value));
    }
    const auto [shortest, longest] = std::ranges::minmax(sizes);
    const std::vector<Protocol>& protocols = get_path(parameter.scope).protocols;
    const Line& first = protocols.front().time;
    const Line& last = protocols.back().time;
    constexpr double min_share = 0.6;
    return parameter.name.ends_with("latency")
               ? first.intercept > min_share * first.at(shortest)
               : last.slope * longest > min_share * last.at(longest);
  }

  std::span<const Measurement> measurements_;
  Parameters guess_;
  Objective objective_;
  bool has_measured_nics_;
  std::vector<const FreeParameter*> free_;
  /// For each of `free_`: the logarithm of its value over the first guess, and its error.
  std::vector<double> logs_;
  std::vector<double> standard_errors_;
  std::vector<Estimate> discrete_estimates_;
  bool has_changed_ = false;
};

}  // namespace

std::string describe_standard_error(double error) {
  return error < max_standard_error ? fmt::format("fitted, to {:.0f}%", std::ceil(100 * error))
                                    : "";
}

bool is_clearly_lower(double cost, double other) { return 1.1 * cost + 0.01 < other; }

Fit fit_platform(const platform::Description& base, std::span<const Measurement> measurements) {
  if (base.gpu && std::ranges::any_of(measurements, is_nccl_measurement))
    return fit_gpu_platform(base, measurements);
  return Fitter{base, measurements}.run();
}

}  // namespace collsim::calibration
