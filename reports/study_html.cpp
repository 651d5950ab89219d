#include <algorithm>
#include <array>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "collsim/reports/comparison.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/reports/study.hpp"
#include "collsim/results/results_json.hpp"
#include "collsim/support/json/write_json.hpp"

namespace collsim::reports {
namespace {

using Asset = std::pair<std::string_view, std::string_view>;

std::string_view asset(std::string_view name) {
  static constexpr auto assets = std::to_array<Asset>({
#include "page.inc"
  });
  return std::ranges::find(assets, name, &Asset::first)->second;
}

/// The library writes infinity as null too.
Json ratio_to_json(std::optional<double> ratio) { return ratio ? Json(*ratio) : Json{}; }

/// What the page's script draws from: each row, with what the comparison says of it.
std::string build_page_data(const Results& results) {
  const Comparison comparison{results.rows};
  const FacetTable& facets = comparison.facets();
  Json head{{"constant", describe(facets.constant)},
            {"tally", tally(results.rows)},
            {"winners", Json::array()},
            {"gains", Json::array()},
            {"variants", comparison.variants()},
            {"keys", facets.keys}};
  for (const auto& [sentence, row] : comparison.winners())
    head["winners"].push_back({{"text", sentence}, {"row", row}});
  for (const VariantGain& gain : comparison.compute_variant_gains()) {
    head["gains"].push_back({{"variant", gain.variant},
                             {"baseline", comparison.first_variant()},
                             {"settings", gain.setting_count},
                             {"mean", gain.mean},
                             {"min", gain.minimum},
                             {"max", gain.maximum}});
  }
  JsonLines document{head, "rows"};
  for (std::size_t row = 0; row < results.rows.size(); ++row) {
    Json texts = Json::array();
    for (const std::string& key : facets.keys) texts.push_back(text_at(facets.of_row[row], key));
    document.append(dump_json({{"facets", std::move(texts)},
                               {"is_best", comparison.against_best(row).value_or(1) == 1},
                               {"vs_best", ratio_to_json(comparison.against_best(row))},
                               {"vs_first", ratio_to_json(comparison.against_first(row))},
                               {"row", row_to_json(results.rows[row])}}));
  }
  // So that no name can end the script element that holds it.
  return boost::replace_all_copy(document.finish(), "<", "\\u003c");
}

}  // namespace

std::string study_html(const Results& results, std::string_view chart_library,
                       std::span<const Pairing> measured) {
  std::string suffix =
      results.shard.count == 1
          ? ""
          : fmt::format(" (shard {}/{})", results.shard.number, results.shard.count);
  if (results.unfinished_points)
    suffix += fmt::format(" (unfinished points: {})", *results.unfinished_points);
  return fmt::format(
      fmt::runtime(asset("page.html")),
      fmt::arg(
          "title",
          escape_markup((results.name.empty() ? results.scenario_file : results.name) + suffix)),
      fmt::arg("style", asset("page.css")), fmt::arg("backend", escape_markup(results.backend)),
      fmt::arg("file", escape_markup(results.scenario_file)),
      fmt::arg("scenario", escape_markup(results.scenario_text)),
      fmt::arg("measured", measured.empty() ? "" : accuracy_html(measured)),
      fmt::arg("data", build_page_data(results)),
      fmt::arg("library", chart_library.substr(0, chart_library.find("//# sourceMappingURL"))),
      fmt::arg("script", fmt::format("{}{}{}{}{}", asset("common.js"), asset("export.js"),
                                     asset("curves.js"), asset("tables.js"), asset("page.js"))));
}

std::string chart_library_path() { return COLLSIM_CHART_JS; }

}  // namespace collsim::reports
