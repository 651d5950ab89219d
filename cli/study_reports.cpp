#include "collsim/cli/study_reports.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collsim/reports/study.hpp"
#include "collsim/results/results_json.hpp"
#include "collsim/study/baseline.hpp"
#include "collsim/study/shard.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text_file.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::cli {
namespace {

std::string chart_library() {
  try {
    return read_text_file(reports::chart_library_path());
  } catch (const InputError& error) {
    fmt::print(stderr, "collsim: {}. The page has no curves until libjs-chart.js is installed.\n",
               error.what());
    return {};
  }
}

}  // namespace

std::vector<Option> StudyReports::options(std::vector<Option> others) {
  others.insert(
      others.end(),
      {json_option(json_),
       output_option("--csv", csv_, "Write the results as CSV"),
       output_option("--html", html_, "Write a page of charts that works offline"),
       junit_option(junit_),
       flag("--explain", shows_explanations_, "Show how each time splits, and its busiest link"),
       {"--baseline", "RESULTS.json", "Fail if a point is missing, or slower than it was there",
        [this](const std::string& path) {
          baseline_ = read_results(path);
          baseline_path_ = path;
        }},
       {"--tolerance", "FRACTION", "How much a time may grow past its baseline (1%)",
        [this](const std::string& text) {
          if (!baseline_) throw InputError{"it needs --baseline"};
          tolerance_ = parse_fraction(text);
          if (tolerance_ >= 1 && !text.ends_with('%')) {
            throw InputError{fmt::format("write {0}% if you mean {0} per cent", text)};
          }
        }}});
  return others;
}

std::string StudyReports::first_file() {
  for (const Output* output : outputs()) {
    if (output->is_file()) return output->path();
  }
  return {};
}

void StudyReports::check_paths(const std::vector<std::string>& inputs) {
  std::vector<Output*> files = outputs();
  check_distinct(files, inputs);
  // New results may take the baseline's place, but no other report.
  std::erase(files, &json_);
  check_distinct(files, {baseline_path_});
}

void StudyReports::name_after(Shard shard) {
  for (Output* output : outputs()) {
    if (output->is_file()) *output = Output{study::path_for(shard, output->path())};
  }
}

void StudyReports::narrow_baseline(const std::function<bool(const Row&)>& is_elsewhere) {
  if (baseline_) std::erase_if(baseline_->rows, is_elsewhere);
}

ExitStatus StudyReports::write(const Results& results,
                               const std::function<std::string()>& make_timeline) {
  std::vector<study::Change> changes;
  std::string text = reports::study_text(results, shows_explanations_);
  if (baseline_) {
    changes = study::compare_with_baseline(results.rows, baseline_->rows, tolerance_);
    text += study::changes_text(changes, baseline_path_);
  }
  std::vector<reports::Pairing> pairings;
  if (measured) {
    pairings = measured->beside(results.rows);
    text += reports::accuracy_text(pairings) + measured->get_remarks();
  }

  // Another shard may hold the points that can run.
  const bool timed_nothing =
      results.shard.count == 1 &&
      std::ranges::none_of(results.rows, [](const Row& row) { return row.time.has_value(); });
  if (timed_nothing) text += "No point was timed.\n";

  std::string errors;
  const auto write = [&errors](const Output& output, const auto& make) {
    try {
      if (output) output.write(make());
    } catch (const InputError& error) {
      (errors += errors.empty() ? "" : "\ncollsim: ") += error.what();
    }
  };
  write(json_, [&] { return reports::measured_results_json(results, pairings); });
  write(csv_, [&] { return reports::study_csv(results); });
  write(junit_, [&] { return study::study_junit(results, changes); });
  write(html_, [&] { return reports::study_html(results, chart_library(), pairings); });
  write(timeline, make_timeline);
  print_text(text, {&json_, &csv_, &html_, &junit_, &timeline});
  if (!errors.empty()) throw InputError{errors};

  const bool fails = timed_nothing ||
                     std::ranges::contains(results.rows, Verdict::failed, &Row::verdict) ||
                     std::ranges::any_of(changes, &study::Change::is_regression);
  return fails ? ExitStatus::check_failed : ExitStatus::success;
}

}  // namespace collsim::cli
