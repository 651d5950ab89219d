#include "collsim/calibration/objective.hpp"

#include <algorithm>

#include "collsim/calibration/predict.hpp"

namespace collsim::calibration {
namespace {

/// For each group, in one pass over its rows. A fit makes about a hundred passes.
constexpr double message_budget = 100'000;
/// The rate of a stream of messages up to this size shows the overhead and the message rate.
constexpr Bytes max_short_message{64};

std::size_t get_group_index(const Measurement& row) {
  if (!is_in_scope(row, Scope::within_node)) return 0;
  return is_in_scope(row, Scope::between_nodes) ? 2 : 1;
}

/// A ping-pong has determined what a stream of longer messages could.
bool is_redundant(const Measurement& row, const Parameters& guess) {
  const PathParameters& path = row.layout.is_one_node() ? guess.inner : guess.network;
  const bool shows_memory = row.layout.is_one_node() && row.layout.ranks > 2;
  return row.pattern == Pattern::stream && row.size > max_short_message &&
         !path.protocols.empty() && !shows_memory;
}

}  // namespace

Objective::Objective(const Parameters& guess, std::span<const Measurement> measurements) {
  const platform::Description description = guess.platform();
  std::multimap<double, const Measurement*> by_message_count;
  for (const Measurement& row : measurements) {
    if (!is_redundant(row, guess))
      by_message_count.emplace(estimate_row_message_count(row, description), &row);
  }
  std::array<double, 3> totals{};
  for (const auto& [message_count, row] : by_message_count) {
    const std::size_t index = get_group_index(*row);
    std::vector<Measurement>& rows = groups_.at(index).rows;
    totals.at(index) += message_count;
    // However large the jobs, a few rows are needed to fit anything.
    constexpr std::size_t min_row_count = 6;
    if (totals.at(index) > message_budget && rows.size() >= min_row_count) {
      ++skipped_count_;
    } else {
      rows.push_back(*row);
    }
  }
}

const std::vector<double>& Objective::get_errors(RowGroup& group, Parameters parameters) {
  std::vector<double> key;
  for (const FreeParameter& parameter : get_free_parameters()) {
    if (group.is_affected_by(parameter.scope)) key.push_back(parameter.access(parameters));
  }
  if (group.is_affected_by(Scope::between_nodes)) {
    key.push_back(static_cast<double>(parameters.network.eager_limit.value));
    key.push_back(parameters.nics);
  }
  if (group.is_affected_by(Scope::within_node))
    key.push_back(static_cast<double>(parameters.inner.eager_limit.value));

  const auto [entry, is_new] = group.errors_by_parameters.try_emplace(std::move(key));
  std::vector<double>& errors = entry->second;
  if (is_new) errors = compute_log_errors(parameters.platform(), group.rows);
  return errors;
}

std::vector<double> Objective::compute_errors(const Parameters& parameters, Scope scope) {
  std::vector<double> errors;
  for (RowGroup& group : groups_) {
    if (group.is_affected_by(scope)) errors.append_range(get_errors(group, parameters));
  }
  return errors;
}

std::vector<double> Objective::compute_flat_errors(const Parameters& parameters) {
  std::vector<double> errors;
  for (RowGroup& group : std::span{groups_}.first(2)) {
    if (!group.rows.empty()) errors.append_range(get_errors(group, parameters));
  }
  return errors;
}

double Objective::compute_cost(const Parameters& parameters, Scope scope) {
  double cost = 0;
  for (const double error : compute_errors(parameters, scope)) cost += robust_cost(error);
  return cost;
}

bool Objective::has_rows(Scope scope) const {
  return std::ranges::any_of(
      groups_, [scope](const RowGroup& group) { return group.is_affected_by(scope); });
}

}  // namespace collsim::calibration
