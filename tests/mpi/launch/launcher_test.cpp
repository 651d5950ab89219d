#include <filesystem>
#include <fstream>
#include <thread>

#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/wait.h>

#include "collsim/support/error.hpp"
#include "mpi/launch/support.hpp"

namespace collsim::mpi {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;

LaunchOptions with_faults(Backend backend) {
  load_plugin(FAULTS_PLUGIN);
  LaunchOptions options = options_for(backend);
  options.plugins = {FAULTS_PLUGIN};
  return options;
}

TEST_P(OnEachBackend, AFaultIsReportedAgainstItsCaseAndTheOthersGoOn) {
  const LaunchOptions options = with_faults(GetParam());
  std::vector<std::pair<std::string, FaultKind>> faults{
      {"bcast/crashes root=1", FaultKind::crash},
      {"bcast/sends_less root=1", FaultKind::size_mismatch},
      {"bcast/sends_more root=1 mode=nonblocking", FaultKind::size_mismatch},
      {"bcast/sends_scratch root=1", FaultKind::wrong_data},
      {"allreduce/own_order type=float64 op=sum", FaultKind::ranks_differ}};
  if (GetParam() == Backend::smpi) {
    faults.emplace_back("bcast/deadlocks root=1", FaultKind::deadlock);
  } else {
    faults.emplace_back("bcast/sends_twice root=1", FaultKind::leftover_message);
  }
  std::vector<std::string> cases;
  for (const auto& fault : faults)
    cases.insert(cases.end(),
                 {fault.first + " ranks=3 count=50", "bcast/crashes ranks=3 count=50"});
  const std::vector<Record> records = records_of(orders_for(cases), options);
  for (std::size_t i = 0; i < faults.size(); ++i) {
    ASSERT_TRUE(records[2 * i].failure) << faults[i].first;
    EXPECT_EQ(name_of(records[2 * i].failure->kind), name_of(faults[i].second))
        << faults[i].first << ": " << records[2 * i].failure->message;
    EXPECT_EQ(records[2 * i + 1].verdict, Verdict::passed) << "after " << faults[i].first;
  }
}

TEST_P(OnEachBackend, AHangIsReportedAndTheOthersGoOn) {
  LaunchOptions options = with_faults(GetParam());
  options.timeout = Seconds{3};
  const auto records =
      records_of(orders_for({"bcast/hangs ranks=2 root=1", "bcast/hangs ranks=2"}), options);
  ASSERT_TRUE(records[0].failure);
  EXPECT_EQ(records[0].failure->kind, FaultKind::never_ends);
  EXPECT_EQ(records[1].verdict, Verdict::passed);
}

TEST_P(OnEachBackend, PathsMayHoldSpaces) {
  const Scratch scratch;
  for (const fs::directory_entry& built : fs::directory_iterator{build}) {
    const std::string name = built.path().filename();
    if (built.is_regular_file() && (name.starts_with("collsim") || name.starts_with("libcollsim")))
      fs::copy(built, scratch.path());
  }
  fs::copy(FAULTS_PLUGIN, scratch.path() / "my plugin.so");
  const Finished run =
      run_to_end({{scratch.path() / "collsim", "verify", "--plugin",
                   scratch.path() / "my plugin.so", "--backend",
                   ::testing::PrintToString(GetParam()), "--case", "bcast/crashes ranks=2 count=3"},
                  {{"TMPDIR", scratch.path()}}});
  EXPECT_EQ(run.status, 0) << run.printed;
}

TEST_P(OnEachBackend, CtrlCLeavesNoProcessAndNoFile) {
  const Scratch scratch;
  std::vector<std::string> words{"env",
                                 "--default-signal",
                                 "TMPDIR=" + scratch.path().string(),
                                 build + "/collsim",
                                 "verify",
                                 "--plugin",
                                 FAULTS_PLUGIN,
                                 "--backend",
                                 ::testing::PrintToString(GetParam()),
                                 "--case",
                                 "bcast/hangs ranks=2 root=1"};
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  ASSERT_EQ(posix_spawnp(&child, "env", nullptr, nullptr, arguments.data(), environ), 0);
  int status = 0;
  while (scratch.processes() < 2) {
    ASSERT_EQ(waitpid(child, &status, WNOHANG), 0);
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }
  kill(child, SIGINT);
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
  EXPECT_EQ(scratch.processes(), 0);
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

TEST(Launcher, OneThatCannotStartIsBadInput) {
  LaunchOptions options = options_for(Backend::mpi);
  options.launcher = {"no-such-launcher"};
  EXPECT_THAT([&] { records_of(orders_for({"barrier/auto"}), options); },
              ::testing::ThrowsMessage<InputError>(HasSubstr("cannot run no-such-launcher")));
}

TEST(Launcher, RealTimesAreRepeatedAndCountArrivals) {
  std::vector<RunRequest> orders = orders_for({"allreduce/ring ranks=2 count=9 type=int32 op=sum",
                                               "allreduce ranks=2 count=9 type=int32 op=sum"});
  for (RunRequest& order : orders) {
    order.is_timed = true;
    order.arrivals = {Seconds{}, Seconds{0.002}};
  }
  const std::vector<Record> records = records_of(orders, options_for(Backend::mpi));
  for (const Record& record : records) {
    ASSERT_TRUE(record.time);
    EXPECT_EQ(record.verdict, Verdict::passed);
    EXPECT_GE(record.time->spread.repeats, 11);
    EXPECT_GE(record.time->spread.minimum, Seconds{0.002});
  }
  EXPECT_EQ(records[0].messages, 4);
  EXPECT_EQ(records[1].dispatch_result.served_by, "native");
}

TEST(Launcher, SmpiRunnerAlsoWorksWithPrivatization) {
  LaunchOptions options = with_faults(Backend::smpi);
  options.launcher_options = {"--cfg=smpi/privatization:dlopen"};
  for (const Record& record :
       records_of(orders_for({"allreduce/ring ranks=3 count=7 type=resized(uint32,0,8) op=user_sum "
                              "mode=nonblocking",
                              "bcast/crashes ranks=3 count=2"}),
                  options)) {
    EXPECT_EQ(record.verdict, Verdict::passed);
  }
}

TEST(Launcher, SmpiRunsOnOurCxxLibraryThoughAnotherComesFirst) {
  const Scratch scratch;
  std::ofstream{scratch.path() / "libstdc++.so.6"} << "not a library";
  LaunchOptions options = options_for(Backend::smpi);
  const fs::path script = scratch.path() / "smpirun";
  std::ofstream{script} << R"sh(ln -s "$(dirname "$0")" other
                              exec smpirun -wrapper 'env LD_LIBRARY_PATH=other' "$@")sh";
  options.launcher = {"sh", script};
  const auto records = records_of(orders_for({"bcast/binomial ranks=3 count=7"}), options);
  ASSERT_EQ(records.size(), 1);
  EXPECT_EQ(records.front().verdict, Verdict::passed);
}

TEST(RealRunner, DoesNotLinkSimGrid) {
  const Finished libraries = run_to_end({{"ldd", build + "/collsim-mpi"}});
  EXPECT_THAT(libraries.printed, HasSubstr("libmpi"));
  EXPECT_THAT(libraries.printed, Not(HasSubstr("simgrid")));
}

TEST(Executor, PassesItsOwnTestsOnThreeRanks) {
  Command command = mpirun_command(3, {});
  command.words.push_back(build + "/tests/executor_ranks");
  const Finished run = run_to_end(command);
  EXPECT_EQ(run.status, 0) << run.printed;
  EXPECT_THAT(run.printed, HasSubstr("[  PASSED  ]"));
}

}  // namespace
}  // namespace collsim::mpi
