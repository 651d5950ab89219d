#include <fstream>
#include <map>
#include <sstream>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "collsim/verify/campaign/matrix.hpp"
#include "mpi/launch/support.hpp"

namespace collsim::mpi {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;
using Variables = std::map<std::string, std::string>;

const std::string library = build + "/libcollsim_pmpi.so";

std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream{path}.rdbuf();
  return text.str();
}

class DropIn : public ::testing::Test {
 protected:
  Finished run(int ranks, const std::vector<std::string>& program,
               const Variables& variables = {}) const {
    Command command = mpirun_command(ranks, {});
    command.words.insert(command.words.end(), {"env", "LD_PRELOAD=" + library});
    command.words.append_range(program);
    command.environment = variables;
    command.directory = scratch.path();
    return run_to_end(command);
  }

  Finished run_checked(int ranks, const std::vector<std::string>& program,
                       Variables variables = {}) const {
    variables.insert({{"COLLSIM_CHECK", "1"}, {"COLLSIM_REPORT", "report.json"}});
    return run(ranks, program, variables);
  }

  /// Such as `allreduce inter nonblocking`, with who served those calls.
  std::multimap<std::string, std::string> servers() const {
    std::multimap<std::string, std::string> found;
    const nlohmann::json report =
        nlohmann::json::parse(contents_of(scratch.path() / "report.json"));
    for (const nlohmann::json& row : report.at("calls")) {
      found.emplace(row.value("collective", "") + ' ' + row.value("communicator", "") + ' ' +
                        row.value("mode", ""),
                    row.value("served_by", ""));
    }
    return found;
  }

  void expect_that_we_served(const std::vector<std::string>& calls) const {
    const auto found = servers();
    for (const std::string& call : calls) EXPECT_THAT(found, Contains(Key(call)));
    for (const auto& [call, server] : found) EXPECT_NE(server, "native") << call;
  }

  Scratch scratch;
  const std::string own_tests = build + "/tests/dropin_ranks";
};

TEST_F(DropIn, PassesItsOwnTestsWithAndWithoutThreads) {
  for (const Finished& finished : {run(3, {own_tests}), run(3, {own_tests}, {{"ONE_THREAD", "1"}}),
                                   run_checked(3, {own_tests}, {{"ONE_THREAD", "1"}})}) {
    EXPECT_EQ(finished.status, 0) << finished.printed;
  }
  EXPECT_THAT(servers(), Contains(::testing::Pair("allreduce intra blocking", "native")));
}

TEST_F(DropIn, ServesEveryCollectiveOfTheMatrix) {
  std::vector<RunRequest> orders;
  for (const Collective collective : all_collectives()) {
    for (const verify::Groups groups :
         {verify::Groups{4}, verify::Groups{1, 3}, verify::Groups{2, 2}}) {
      if (!is_defined_on(collective, groups.kind())) continue;
      for (verify::Case& test :
           verify::matrix_cases(collective, nullptr, groups, {.largest = kibibytes(256)})) {
        test.mode = static_cast<Mode>(orders.size() % 2);
        orders.push_back({.test = test});
      }
    }
  }
  LaunchOptions options = options_for(Backend::mpi);
  options.environment = {{"LD_PRELOAD", library},
                         {"COLLSIM_CHECK", "1"},
                         {"COLLSIM_REPORT", scratch.path() / "report.json"}};
  const std::vector<Record> records = records_of(orders, options);
  for (std::size_t i = 0; i < orders.size(); ++i) {
    EXPECT_FALSE(records[i].failure)
        << to_string(orders[i].test) << ": " << to_string(*records[i].failure);
  }
  std::vector<std::string> calls;
  for (const Collective collective : all_collectives()) {
    for (const std::string form :
         {" intra blocking", " intra nonblocking", " inter blocking", " inter nonblocking"}) {
      if (form.starts_with(" intra") || is_defined_on(collective, CommunicatorKind::inter))
        calls.push_back(std::string{name_of(collective)} + form);
    }
  }
  expect_that_we_served(calls);
  const Finished study = run_to_end(
      {{build + "/collsim", "run", scratch.path() / "report.scenario.json", "--no-verify"}});
  EXPECT_EQ(study.status, 0) << study.printed;
}

TEST_F(DropIn, WhatTheChainDeclinesGoesToTheLibraryWithTheReason) {
  std::ofstream{scratch.path() / "chain.json"}
      << R"({"chain": [{"name": "ring", "collectives": ["allreduce"]}, "native"]})";
  const Finished finished = run_checked(3, {own_tests, "--gtest_filter=*PendingCallsMove*"},
                                        {{"COLLSIM_CHAIN", "chain.json"}, {"ONE_THREAD", "1"}});
  ASSERT_EQ(finished.status, 0) << finished.printed;
  EXPECT_THAT(servers(), Contains(::testing::Pair("allreduce intra nonblocking", "ring")));
  EXPECT_THAT(servers(), Contains(::testing::Pair("barrier intra blocking", "native")));
  EXPECT_THAT(contents_of(scratch.path() / "report.json"), HasSubstr(R"("component": "ring")"));
}

TEST_F(DropIn, TheCheckStopsAProgramAtAWrongResult) {
  const Finished finished =
      run_checked(3, {own_tests, "--gtest_filter=*Absolute*"},
                  {{"COLLSIM_PLUGINS", FAULTS_PLUGIN}, {"COLLSIM_CHAIN", "sends_scratch"}});
  EXPECT_NE(finished.status, 0);
  EXPECT_THAT(finished.printed, HasSubstr("and the serial reference has"));
}

TEST_F(DropIn, ABadSettingEndsTheProgramWithAdvice) {
  const Finished finished = run(2, {own_tests}, {{"COLLSIM_CHAIN", "rnig"}});
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.printed, ::testing::ContainsRegex("COLLSIM_CHAIN: .*did you mean \"ring\""));
}

TEST_F(DropIn, DoesNotLinkSimGrid) {
  EXPECT_THAT(run_to_end({{"ldd", library}}).printed,
              ::testing::AllOf(HasSubstr("libmpi"), Not(HasSubstr("simgrid"))));
}

TEST_F(DropIn, ServesACProgramUnderSmpirunFromTheSwitches) {
  const Finished built = run_to_end(
      {.words = {"smpicc", PROGRAMS_DIRECTORY "/dot_product.c", "-o", "program",
                 "-Wl,--no-as-needed", "-L" + build, "-lcollsim_pmpi_smpi", "-Wl,-rpath," + build},
       .directory = scratch.path()});
  ASSERT_EQ(built.status, 0) << built.printed;
  std::filesystem::copy(PROGRAMS_DIRECTORY "/cluster.xml", scratch.path());
  const Finished finished =
      run_to_end({.words = {"smpirun", "-np", "8", "-platform", "cluster.xml", "./program"},
                  .environment = {{"COLLSIM_CHAIN", "sharp,auto"},
                                  {"COLLSIM_CHECK", "1"},
                                  {"COLLSIM_REPORT", "report.json"}},
                  .directory = scratch.path()});
  ASSERT_THAT(finished.printed, HasSubstr("the sum is 56, and all agree"));
  EXPECT_THAT(servers(), Contains(::testing::Pair("allreduce intra blocking", "sharp")));
  EXPECT_THAT(servers(), Contains(::testing::Pair("allreduce intra nonblocking", "sharp")));
}

/// Debian builds these programs against Open MPI.
class OthersPrograms : public DropIn {
 protected:
  void SetUp() override {
    if (!is_built_for_open_mpi()) GTEST_SKIP() << "the program needs Open MPI";
  }
};

TEST_F(OthersPrograms, Mpi4pyScript) {
  const Finished finished =
      run_checked(3, {"/usr/bin/python3", PROGRAMS_DIRECTORY "/with_mpi4py.py"});
  ASSERT_EQ(finished.status, 0) << finished.printed;
  expect_that_we_served({"alltoallv intra blocking", "scan intra nonblocking",
                         "allreduce inter blocking", "bcast inter nonblocking"});
}

TEST_F(OthersPrograms, Hpcc) {
  // Its example's input, with a smaller matrix.
  std::string input = contents_of("/usr/share/doc/hpcc/examples/_hpccinf.txt");
  input.replace(input.find("1000 "), 4, " 200");
  std::ofstream{scratch.path() / "hpccinf.txt"} << input;
  const Finished finished = run_checked(4, {"hpcc"});
  ASSERT_EQ(finished.status, 0) << finished.printed;
  EXPECT_THAT(contents_of(scratch.path() / "hpccoutf.txt"), HasSubstr("Success=1"));
  expect_that_we_served(
      {"allreduce intra blocking", "alltoall intra blocking", "bcast intra blocking"});
}

TEST_F(OthersPrograms, Scalapack) {
  const std::filesystem::path directory = SCALAPACK_TESTS;
  for (const auto& [program, input] : {std::pair{"xdlu", "LU.dat"}, std::pair{"xdqr", "QR.dat"}}) {
    std::filesystem::copy(directory / input, scratch.path());
    const Finished finished = run_checked(4, {directory / program});
    ASSERT_EQ(finished.status, 0) << finished.printed;
    EXPECT_THAT(finished.printed,
                ::testing::ContainsRegex("[1-9][0-9]* tests completed and passed"));
    EXPECT_THAT(finished.printed, HasSubstr(" 0 tests completed and failed"));
    expect_that_we_served({"allreduce intra blocking", "bcast intra blocking"});
  }
}

}  // namespace
}  // namespace collsim::mpi
