#include "collsim/cli/verification.hpp"

#include <algorithm>
#include <cerrno>

#include <fmt/core.h>

#include "collsim/reports/escape.hpp"
#include "collsim/reports/findings.hpp"
#include "collsim/study/shard.hpp"
#include "collsim/support/text.hpp"

namespace collsim::cli {

std::vector<Option> CaseChoice::options(std::string_view default_ranks) {
  std::vector<Option> options{
      {"--ranks", "LIST",
       fmt::format("Rank counts and pairs of groups, such as 1..8,16,2+3 ({})", default_ranks),
       [this](const std::string& text) { communicators = verify::parse_groups(text); }},
      {"--level", "quick|thorough", "How many cases to try (quick)",
       [this](const std::string& text) { matrix.level = verify::parse_level(text); }},
      {"--seed", "N", "Draw other cases and data (1)",
       [this](const std::string& text) { matrix.seed = parse_count(text); }}};
  for (Option& option : options) option = remembered(std::move(option), matrix_words);
  options.push_back(
      list_option("--case", "TEXT", cases, "Run just this case, as a finding prints it"));
  return options;
}

std::string CaseChoice::command_for(const Finding& finding, std::vector<std::string> words,
                                    const std::vector<std::string>& subject) const {
  words.insert(words.begin(), program_invocation_name);
  if (finding.case_text.empty()) {
    words.append_range(matrix_words);
    words.append_range(subject);
  } else {
    words.insert(words.end(), {"--case", finding.case_text});
  }
  return reports::shell_command(words);
}

std::vector<Option> VerificationReports::options(std::vector<Option> others) {
  others.insert(others.end(), {json_option(json_), junit_option(junit_)});
  return others;
}

void VerificationReports::check_paths(const std::vector<std::string>& inputs) {
  check_distinct({&json_, &junit_}, inputs);
}

void VerificationReports::name_after(Shard shard) {
  for (Output* output : {&json_, &junit_}) {
    if (output->is_file()) *output = Output{study::path_for(shard, output->path())};
  }
}

std::string VerificationReports::first_file() const {
  return json_.is_file() ? json_.path() : junit_.is_file() ? junit_.path() : "";
}

ExitStatus VerificationReports::write(std::string_view command, const Verification& verification,
                                      std::string_view footer) const {
  if (json_) json_.write(reports::verification_json(verification));
  if (junit_)
    junit_.write(reports::verification_junit(fmt::format("collsim {}", command), verification));
  print_text(reports::verification_text(verification).append(footer), {&json_, &junit_});
  const bool has_failed = verification.total(&SubjectResult::failed) > 0 ||
                          std::ranges::any_of(verification.subjects, &SubjectResult::lacks_cases);
  return has_failed ? ExitStatus::check_failed : ExitStatus::success;
}

}  // namespace collsim::cli
