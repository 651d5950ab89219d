// The JSON that collsim run writes.

#include <algorithm>

#include <fmt/core.h>

#include "collsim/calibration/readers/source.hpp"
#include "collsim/libraries/library.hpp"
#include "collsim/results/results_json.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/json/value.hpp"
#include "collsim/support/text.hpp"

namespace collsim::calibration {
namespace {

/// Results of older releases have neither `ranks_per_node` nor `conditions`, but they have the
/// scenario, from which both follow.
class StoredScenario {
 public:
  explicit StoredScenario(const Results& results) {
    try {
      document_.emplace("the scenario", results.scenario_text);
    } catch (const InputError&) {
      document_.reset();  // It is absent, or was truncated.
    }
  }

  bool is_known() const { return document_.has_value(); }

  /// Of a key at one point: a string's text, or else its JSON. Empty if the key is not set.
  std::string get_text(const Row& row, std::string_view key) const {
    const auto swept = std::ranges::find(row.point, key, &Coordinate::key);
    if (swept != row.point.end()) return swept->text == "null" ? "" : swept->text;
    if (!document_) return {};
    Value scenario{*document_};
    if (const auto variants = scenario.find("variants")) {
      if (const auto patch = variants->find(row.variant)) scenario = patch->over(scenario);
    }
    const auto value = scenario.find(key);
    return !value ? "" : value->is_text() ? value->text() : value->json();
  }

  /// Equal for two rows if they have the same platform.
  std::string identify_platform(const Row& row) const {
    std::string identity;
    for (const Coordinate& coordinate : row.point) {
      if (coordinate.key.starts_with("platform")) identity += coordinate.text + '\n';
    }
    const auto variants = document_ ? Value{*document_}.find("variants") : std::nullopt;
    const auto patch = variants ? variants->find(row.variant) : std::nullopt;
    if (const auto platform = patch ? patch->find("platform") : std::nullopt)
      identity += platform->json();
    return identity;
  }

  void complete_row(Row& row, int default_ranks_per_node) const {
    const std::string share = get_text(row, "ranks_per_node");
    row.ranks_per_node = !share.empty() ? parse_int(share)
                         : is_known()   ? 1
                                        : default_ranks_per_node;
    const std::string placement = lower_case(get_text(row, "placement"));
    const std::string mode = lower_case(get_text(row, "mode"));
    const bool is_in_blocks = placement.empty() || placement.contains("block") ||
                              placement.contains("random") ||
                              (placement.contains("cyclic") && row.ranks_per_node == 1);
    const bool has_unequal_blocks = has_counts(row.collective) && !get_text(row, "counts").empty();
    for (const auto& [applies, key] :
         {std::pair{row.communicator == CommunicatorKind::inter, "groups"},
          {!is_in_blocks, "placement"},
          {has_unequal_blocks, "counts"},
          {!mode.empty() && mode != "blocking", "mode"},
          {row.calls > 1, "calls"},
          {!row.communicator_ends.empty(), "communicators"},
          {!get_text(row, "arrivals").empty(), "arrivals"}}) {
      if (applies) (row.conditions += row.conditions.empty() ? "" : " ") += key;
    }
  }

 private:
  std::optional<Document> document_;
};

Measurement convert_row(const Row& row) {
  require_no_conditions(row.conditions);
  const bool is_library = row.parameters.empty() && libraries::identify_library(row.algorithm);
  Measurement measurement{
      .selection = is_library || row.algorithm == "native"
                       ? select_automatic(row.collective)
                       : Selection{find_algorithm(row.collective, row.communicator, row.algorithm)},
      .library = is_library ? row.algorithm : "",
      .layout = {row.ranks, *row.ranks_per_node},
      .size = row.size,
      .time = *row.time};
  for (const Coordinate& parameter : row.parameters)
    measurement.selection.set_text(parameter.key, parameter.text);
  return measurement;
}

}  // namespace

void read_own_results(Source& source) {
  Results results = parse_results(source.path, source.text);
  const StoredScenario scenario{results};
  Measurements& output = source.output;
  for (std::size_t index = 0; index < results.rows.size(); ++index) {
    Row& row = results.rows[index];
    try {
      if (!row.time) throw UnusableTiming{"the point has no time"};
      if (!row.ranks_per_node && row.conditions.empty())
        scenario.complete_row(row, source.assumed.layout.ranks_per_node);
      Measurement measurement = convert_row(row);
      if (results.backend != "mpi") source.require_first_platform(scenario.identify_platform(row));
      measurement.follows_barrier = results.backend == "mpi";
      measurement.file = source.path;
      measurement.line = index + 1;
      output.add(std::move(measurement));
    } catch (const UnusableTiming& reason) {
      ++output.left_out[reason.what()];
    } catch (const InputError& error) {
      ++output.left_out[error.what()];
    }
  }
}

}  // namespace collsim::calibration
