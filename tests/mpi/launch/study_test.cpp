#include <gmock/gmock.h>

#include "collsim/results/results_json.hpp"
#include "mpi/launch/support.hpp"

namespace collsim::mpi {
namespace {

using ::testing::HasSubstr;

class LaunchedStudy : public ::testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) const {
    std::ofstream{scratch.path() / name} << text;
  }

  /// On a small fat tree.
  void write_scenario(const std::string& keys, const std::string& platform_keys = "") const {
    write(
        "study.json",
        R"({"platform": {"topology": "fat_tree", "down": [4, 4], "up": [1, 2], "bandwidth": "100Gbps",
                                         "latency": "500ns", "header_bytes": 16)" +
            platform_keys + "}, " + keys + "}");
  }

  std::vector<Row> rows_of(Command command, int status = 0) const {
    command.words.insert(command.words.end(), {"study.json", "--json", "results.json"});
    command.directory = scratch.path();
    const Finished finished = run_to_end(command);
    EXPECT_EQ(finished.status, status) << finished.printed;
    return read_results(scratch.path() / "results.json").rows;
  }
  std::vector<Row> run_on(const std::string& backend) const {
    return rows_of({{build + "/collsim", "run", "--backend", backend}});
  }

  void expect_smpi_to_agree(double tolerance) const {
    const std::vector<Row> expected = run_on("sim");
    const std::vector<Row> rows = run_on("smpi");
    ASSERT_EQ(rows.size(), expected.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      SCOPED_TRACE(to_string(rows[i].point));
      ASSERT_EQ(name_of(rows[i].verdict), "passed") << rows[i].reason;
      EXPECT_NEAR(rows[i].time->value, expected[i].time->value,
                  tolerance * expected[i].time->value);
      EXPECT_EQ(rows[i].dispatch_result.served_by, expected[i].dispatch_result.served_by);
    }
  }

  void write_xml_scenario() const {
    std::filesystem::copy(PROGRAMS_DIRECTORY "/cluster.xml", scratch.path() / "my cluster.xml");
    write(
        "study.json",
        R"({"platform": {"file": "my cluster.xml", "header_bytes": 16}, "ranks": [4, 8], "collective": "bcast", "size": "1KiB"})");
  }

  Scratch scratch;
};

TEST_F(LaunchedStudy, SmpiAgreesWithSimOverPlacementsAndRepeats) {
  write_scenario(
      R"("ranks": 12, "ranks_per_node": [1, 3], "placement": ["block", "random"], "repeats": 3,
                    "arrivals": {"distribution": "uniform", "max": "5us"},
                    "collective": "allreduce", "algorithm": "rabenseifner", "size": "64KiB",
                    "variants": {"a": {}, "b": {"collective": "alltoall", "algorithm": "pairwise_shifted"}})",
      R"(, "send_overhead": "100ns")");
  expect_smpi_to_agree(0.01);
}

TEST_F(LaunchedStudy, SmpiAssignsAggregationNodesToTheirSwitches) {
  write_scenario(
      R"("ranks": 12, "collective": "allreduce", "chain": ["sharp", "auto"], "size": ["8B", "256KiB"])",
      R"(, "sharp": "quantum")");
  expect_smpi_to_agree(0.02);
}

TEST_F(LaunchedStudy, SmpiTakesAnXmlPlatform) {
  write_xml_scenario();
  expect_smpi_to_agree(0.01);
}

TEST_F(LaunchedStudy, SmpiTimesWhatIsTooLargeToCheck) {
  write_scenario(R"("ranks": 16, "collective": "allreduce", "algorithm": "ring", "size": "16GiB")");
  const Row row = run_on("smpi").at(0);
  EXPECT_EQ(row.verdict, Verdict::unchecked);
  EXPECT_THAT(row.reason, HasSubstr("--check-memory"));
  EXPECT_NEAR(row.time->value, run_on("sim").at(0).time->value, 0.01 * row.time->value);
}

TEST_F(LaunchedStudy, MpiPutsNativeBesideOurAlgorithms) {
  write_scenario(
      R"("ranks": 2, "collective": "allreduce", "algorithm": ["ring", "native"], "size": "4KiB")");
  const std::vector<Row> rows = run_on("mpi");
  ASSERT_EQ(rows.size(), 2);
  for (const Row& row : rows) {
    EXPECT_EQ(row.verdict, Verdict::passed);
    EXPECT_EQ(row.dispatch_result.served_by, row.algorithm);
    ASSERT_TRUE(row.spread);
    EXPECT_GE(row.spread->repeats, 11);
  }
  EXPECT_EQ(run_on("sim").at(1).verdict, Verdict::not_applicable);
}

TEST_F(LaunchedStudy, TheRunnerTakesAScenarioUnderTheUsersOwnMpirun) {
  write_scenario(R"("ranks": [2, 3], "collective": "barrier")");
  Command command = mpirun_command(2, {});
  command.words.push_back(build + "/collsim-mpi");
  const std::vector<Row> rows = rows_of(command);
  EXPECT_EQ(rows.at(0).verdict, Verdict::passed);
  EXPECT_EQ(rows.at(1).reason, "it needs 3 ranks, and the launch has 2");
}

TEST_F(LaunchedStudy, TheRunnerTakesAScenarioUnderTheUsersOwnSmpirun) {
  write_xml_scenario();
  std::filesystem::copy(PROGRAMS_DIRECTORY "/cluster.xml", scratch.path());
  for (const Row& row :
       rows_of({{"smpirun", "-np", "8", "-platform", "cluster.xml", build + "/collsim-smpi"}})) {
    EXPECT_EQ(row.verdict, Verdict::passed);
    EXPECT_GT(row.time, Seconds{1e-6});
  }
}

}  // namespace
}  // namespace collsim::mpi
