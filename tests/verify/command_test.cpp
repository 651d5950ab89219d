// `collsim verify` as a user meets it, on plug-ins that are wrong.

#include <array>
#include <cstdio>
#include <fstream>
#include <map>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "collsim/reports/escape.hpp"
#include "collsim/support/text.hpp"
#include "collsim/verify/campaign/subjects.hpp"

namespace collsim::verify {
namespace {

using Json = nlohmann::json;
using testing::Contains;
using testing::HasSubstr;

struct Printed {
  int status = 0;
  std::string text;
};

Printed shell(const std::string& command) {
  FILE* pipe = popen(command.c_str(), "r");
  Printed printed;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;)
    printed.text += static_cast<char>(letter);
  const int status = pclose(pipe);
  printed.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return printed;
}

std::string plugin_path(std::string_view name) {
  return fmt::format("{}/tests/lib{}.so", BUILD_DIRECTORY, name);
}

std::string verify_command(std::string_view plugin, std::string_view arguments) {
  return fmt::format("{} verify --plugin {} {}", reports::shell_quote(BUILD_DIRECTORY "/collsim"),
                     reports::shell_quote(plugin_path(plugin)), arguments);
}

Json failing_report(const std::string& command) {
  const Printed printed = shell(command + " --json - 2>/dev/null");
  EXPECT_EQ(printed.status, 1) << command;
  return Json::parse(printed.text);
}

Json finding_in(const Json& report, const std::string& kind) {
  for (const Json& finding : report["findings"]) {
    if (finding["kind"] == kind) return finding;
  }
  ADD_FAILURE() << "no " << kind << " in " << report["findings"].dump(2);
  return {};
}

/// The text of the line that a finding blames.
std::string blamed_line(const Json& finding) {
  const std::string source = finding["source"];
  const auto [file, number] = cut(std::string_view{source}.substr(source.find("tests/")), ':');
  std::ifstream lines{fmt::format("{}/{}", SOURCE_DIRECTORY, file)};
  std::string line;
  for (Count left = parse_count(number); left > 0; --left) std::getline(lines, line);
  return line;
}

TEST(FaultyVariants, AreAllCaughtWithTheRightKindAndTheirCommandsReplay) {
  const Json report = failing_report(verify_command("faulty", ""));
  std::map<std::string, std::set<std::string>> kinds;
  for (const Json& finding : report["findings"]) {
    kinds[finding["algorithm"]].insert(finding["kind"].get<std::string>());
    EXPECT_EQ(failing_report(finding["reproduce"])["findings"], Json::array({finding}));
  }

  load_plugin(plugin_path("faulty"));
  int faulty = 0;
  for (const Algorithm* algorithm : algorithms_matching({})) {
    if (!algorithm->is_plugged_in) continue;
    const std::set<std::string>& found = kinds[std::string{algorithm->name}];
    if (algorithm->summary.empty()) {
      EXPECT_THAT(found, testing::IsEmpty()) << algorithm->name;
    } else {
      EXPECT_THAT(found, Contains(algorithm->summary)) << algorithm->name;
      ++faulty;
    }
  }
  EXPECT_GE(faulty, 50);
}

struct Account {
  std::string algorithm;
  std::string kind;
  std::string smallest_case;
  int rank;
  std::string blamed;
  std::string expected;
  std::string actual;
  Count element = 0;
};

TEST(Findings, GiveTheSmallestCaseAndTheRankElementAndLineAtFault) {
  const std::vector<Account> accounts{
      {"allreduce/doubling_reduces_twice", "doubled_contribution",
       "ranks=2 count=1 type=int32 op=sum", 0, "Flaw::reduces_twice", "r0[0] + r1[0]",
       "(r0[0] + r1[0]) + r1[0]"},
      {"allreduce/doubling_own_operand_first_when_long", "reordered_contribution",
       "ranks=2 count=513 type=int32 op=affine", 1, "own_first ? sum : inbox", "r0[0] + r1[0]",
       "r1[0] + r0[0]"},
      {"allreduce/doubling_narrow_count", "missing_contribution",
       "ranks=2 count=4294967296 type=int32 op=sum", 0, "comm.copy(call.input, sum)",
       "r0[0] + r1[0]", "r0[0]"},
      {"allreduce/direct_starts_at_own_rank", "ranks_differ", "ranks=3 count=1 type=int32 op=sum",
       1, "(first + i) % size", "(r0[0] + r1[0]) + r2[0]", "r0[0] + (r1[0] + r2[0])"},
      {"alltoall/shifting_transposed", "misplaced_contribution", "ranks=3 count=1 type=int32", 0,
       "comm.exchange(block", "r1[0]", "r1[2]", 1},
      {"reduce/folding_receives_over_own_input", "doubled_contribution",
       "ranks=2 count=1 type=int32 op=sum in_place=yes", 0, "comm.reduce(inbox, sum, sum)",
       "r0[0] + r1[0]", "r1[0] + r1[0]"},
      {"reduce_scatter/leaders_descending", "reordered_contribution",
       "ranks=1+2 count=1 type=int32 op=affine", 0, "comm.reduce(sum, inbox, sum)", "r1[0] + r2[0]",
       "r2[0] + r1[0]"},
      {"allreduce/doubling_sends_before_receiving", "deadlock", "ranks=2 count=0 type=int32 op=sum",
       0, "Flaw::sends_before_receiving"},
      {"allreduce/doubling_reduces_before_waiting", "touched_in_flight",
       "ranks=2 count=1 type=int32 op=sum", 0, "Flaw::reduces_before_waiting"},
      {"allreduce/ring_negative_block", "out_of_bounds", "ranks=2 count=0 type=int32 op=sum", 0,
       "blocks[index]"},
      {"barrier/roll_call_no_release", "early_exit", "ranks=2", 1, "comm.send({}, leader)"}};
  for (const Account& account : accounts) {
    SCOPED_TRACE(account.algorithm);
    const Json finding =
        finding_in(failing_report(verify_command("faulty", account.algorithm)), account.kind);
    EXPECT_EQ(finding["case"], account.algorithm + ' ' + account.smallest_case);
    EXPECT_EQ(finding["rank"], account.rank);
    EXPECT_THAT(blamed_line(finding), HasSubstr(account.blamed));
    EXPECT_EQ(finding.value("expected", ""), account.expected);
    EXPECT_EQ(finding.value("actual", ""), account.actual);
    EXPECT_EQ(finding.value("element", 0), account.element);
  }
}

TEST(Findings, DoNotDependOnTheNumberOfJobs) {
  EXPECT_EQ(failing_report(verify_command("faulty", "allgatherv --ranks 1..6 --jobs 1")),
            failing_report(verify_command("faulty", "allgatherv --ranks 1..6 --jobs 5")));
}

TEST(Findings, FailTheirTestCaseInJUnit) {
  const Printed printed = shell(verify_command(
      "faulty", "exscan/relay_none exscan/relay_includes_itself --junit - 2>/dev/null"));
  EXPECT_THAT(printed.text, HasSubstr(R"(tests="2" failures="1")"));
  EXPECT_THAT(printed.text, HasSubstr("misplaced_contribution"));
}

TEST(Run, SaysWhichChecksRanOrWhyNoneDid) {
  const auto rows = [](std::string_view options) {
    return Json::parse(
        shell(
            fmt::format(
                R"(echo '{{"platform": {{"topology": "star", "hosts": 64, "bandwidth": "1Gbps", "latency": "1us"}},
                   "ranks": 64, "collective": "allreduce", "algorithm": "ring", "size": ["8B", "1GiB"]}}' |
           {} run /dev/stdin {} --json - 2>/dev/null)",
                reports::shell_quote(BUILD_DIRECTORY "/collsim"), options))
            .text)["results"];
  };
  const Json checked = rows("");
  EXPECT_EQ(checked[0]["checks"], "provenance and buffers");
  EXPECT_EQ(checked[1]["checks"], "provenance");
  EXPECT_EQ(checked[1]["verdict"], "passed");
  const Json starved = rows("--check-memory 64KiB")[1];
  EXPECT_EQ(starved["verdict"], "unchecked");
  EXPECT_THAT(starved["reason"].get<std::string>(), HasSubstr("needs more memory"));
}

using Misbehaviour = std::array<const char*, 3>;

class Unruly : public testing::TestWithParam<Misbehaviour> {};

TEST_P(Unruly, IsAFindingAndLaterCasesStillRun) {
  const auto [flaw, kind, message] = GetParam();
  const Json report =
      failing_report(verify_command("unruly", fmt::format("bcast/bcast_{} --ranks 1..6", flaw)));
  EXPECT_THAT(finding_in(report, kind)["message"].get<std::string>(), HasSubstr(message));
  EXPECT_THAT(finding_in(report, "uninitialised_data")["case"].get<std::string>(),
              HasSubstr("ranks=5"));
}

INSTANTIATE_TEST_SUITE_P(
    Plugins, Unruly,
    testing::Values(Misbehaviour{"crashes", "crash", "signal 11"},
                    Misbehaviour{"exits", "crash",
                                 "exited with status 0 after printing: giving up"},
                    Misbehaviour{"throws", "crash", "no such child"},
                    Misbehaviour{"crashes_in_precondition", "crash", "in a precondition"},
                    Misbehaviour{"spins", "never_ends", "without taking a step"},
                    Misbehaviour{"blocks", "never_ends", "without taking a step"},
                    Misbehaviour{"loops", "never_ends", "exceeds the limit"}),
    [](const auto& misbehaviour) { return misbehaviour.param[0]; });

TEST(Plugins, ThatKeepStateAreToldSoAndGetACommandThatFailsAgain) {
  const Json finding =
      failing_report(verify_command("unruly", "bcast/bcast_remembers --ranks 2..4"))["findings"][0];
  EXPECT_THAT(finding["message"].get<std::string>(), HasSubstr("keeps state between calls"));
  failing_report(finding["reproduce"]);
}

TEST(Plugins, ThatCannotBeLoadedAreBadInput) {
  for (const auto& [plugin, message] :
       {std::pair{"unloadable", "while it was being loaded"}, {"absent", "No such file"}}) {
    const Printed printed = shell(verify_command(plugin, "2>&1"));
    EXPECT_EQ(printed.status, 2);
    EXPECT_THAT(printed.text, HasSubstr(message));
  }
}

}  // namespace
}  // namespace collsim::verify
