#pragma once

#include <functional>
#include <optional>

#include "collsim/calibration/measured_study.hpp"
#include "collsim/cli/options.hpp"
#include "collsim/results/results.hpp"

namespace collsim::cli {

/// What `run` and `merge` make of results: the table, the files asked for, and the exit status.
class StudyReports {
 public:
  /// Gives `others` and then its own, which store what they read in this object.
  std::vector<Option> options(std::vector<Option> others);

  /// Where a timeline goes. Only `run` has the option.
  Output timeline;
  /// What the reports set the times beside.
  std::optional<calibration::MeasuredStudy> measured;

  bool shows_explanations() const { return shows_explanations_; }
  bool wants_explanations() const { return shows_explanations_ || static_cast<bool>(html_); }
  /// The first report that is a file of its own, or an empty path.
  std::string first_file();

  /// Gives each file the shard's number, for shards that share a command line.
  void name_after(Shard shard);
  void check_paths(const std::vector<std::string>& inputs);
  /// Takes out of the baseline the rows that this run is not meant to have.
  void narrow_baseline(const std::function<bool(const Row&)>& is_elsewhere);
  bool has_baseline() const { return baseline_.has_value(); }

  /// Writes all that it can before it throws an InputError for a file that it could not.
  ExitStatus write(const Results& results, const std::function<std::string()>& make_timeline = {});

 private:
  std::vector<Output*> outputs() { return {&json_, &csv_, &html_, &junit_, &timeline}; }

  Output json_;
  Output csv_;
  Output html_;
  Output junit_;
  std::string baseline_path_;
  std::optional<Results> baseline_;
  bool shows_explanations_ = false;
  double tolerance_ = 0.01;
};

}  // namespace collsim::cli
