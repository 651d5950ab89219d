#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "platform/fixtures.hpp"

namespace collsim::testing {
namespace {

/// Exports four hosts on links of 1 GB/s and 1 us. Gives what smpirun prints for 10,000 bytes, with
/// SMPI's envelope, from the first to the second.
std::string smpirun_on_export(const std::string& more_keys) {
  const TemporaryFile platform{
      R"({"topology": "star", "hosts": 4, "bandwidth": "1GB/s", "latency": "1us")" + more_keys +
      "}"};
  const TemporaryFile printed{""};
  const std::string directory = platform.path() + " export";
  const std::string command = fmt::format(
      "'{0}' export '{1}' --output '{2}' > '{4}' && cd '{2}' && ln -s '{3}' program && sh "
      "./smpirun.sh -np 2 "
      "-quiet -no-privatize --log=root.thres:critical --cfg=smpi/simulate-computation:no "
      "--cfg=smpi/send-is-detached-thresh:0 ./program bcast 9984 /dev/null > '{4}' 2>&1",
      COLLSIM_PROGRAM, platform.path(), directory, SMPI_PROGRAM, printed.path());
  const bool succeeded = std::system(command.c_str()) == 0;
  std::filesystem::remove_all(directory);
  std::string line;
  std::getline(std::ifstream{printed.path()}, line);
  return succeeded ? fmt::format("{:.3f} us", std::stod(line) * 1e6) : line;
}

TEST(Export, APlainPlatformRunsUnderTheUsersSmpirun) {
  EXPECT_EQ(smpirun_on_export(R"(, "rails": 2)"), "7.000 us");
}

TEST(Export, SizeFactorsAndStreamsReachSmpirun) {
  EXPECT_EQ(smpirun_on_export(R"(, "size_factors": [{"from": "1KiB", "latency": 3}])"),
            "16.000 us");
  EXPECT_EQ(smpirun_on_export(R"(, "background": {"streams": [{"from": 2, "to": 1}]})"),
            "22.000 us");
}

TEST(Export, AFailedHostStopsSmpirunWithOneLine) {
  EXPECT_THAT(smpirun_on_export(R"(, "slow_hosts": [{"host": 1, "speed": 0}])"),
              ::testing::StartsWith("collsim: host host1 has failed"));
}

}  // namespace
}  // namespace collsim::testing
