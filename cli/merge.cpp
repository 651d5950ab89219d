#include "collsim/cli/study_reports.hpp"
#include "collsim/study/journal.hpp"
#include "collsim/study/shard.hpp"

namespace collsim::cli {
namespace {

class Merge final : public Command {
 public:
  std::vector<Option> options() override {
    return reports_.options({required(list_option(
        "results", "RESULTS.json", paths_,
        "What run --json wrote for each shard, or the journal of an interrupted run"))});
  }

  ExitStatus run() override {
    reports_.check_paths(paths_);
    std::vector<std::pair<std::string, Results>> parts;
    parts.reserve(paths_.size());
    for (const std::string& path : paths_)
      parts.emplace_back(path, study::read_results_or_journal(path));
    return reports_.write(study::merge_shards(std::move(parts)));
  }

 private:
  std::vector<std::string> paths_;
  StudyReports reports_;
};

const Registration<Merge> merge_registration{
    "merge",
    "Join the shards of a study, or make other reports from its results",
    {"collsim merge part1.json part2.json --json all.json",
     "collsim merge all.json --html report.html"}};

}  // namespace
}  // namespace collsim::cli
