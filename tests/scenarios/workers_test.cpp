#include "collsim/support/process/workers.hpp"

#include <csignal>
#include <map>
#include <set>

#include <gmock/gmock.h>
#include <unistd.h>

#include "collsim/support/error.hpp"

namespace collsim::sim {
namespace {

using Task = WorkerPool::Task;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

struct Endings {
  std::map<WorkerPool::TaskId, std::string> results;
  std::map<WorkerPool::TaskId, Crash> crashes;
};

Endings run(WorkerPool::Options options, const std::vector<std::string>& requests,
            const decltype(WorkerPool::Handlers::work)& work) {
  WorkerPool pool{options};
  for (const std::string& request : requests) pool.add(request);
  Endings endings;
  pool.run({work, [&](const Task& task, std::string_view text) { endings.results[task.id] = text; },
            [&](const Task& task, const Crash& crash) { endings.crashes[task.id] = crash; }});
  return endings;
}

TEST(Workers, HandBackEachTasksResultWhateverItsSize) {
  const std::string large(3'000'000, 'x');
  const auto twice = [](const Task& task, Worker&) { return task.request + task.request; };
  EXPECT_TRUE(run({2}, {"a", "", large}, twice).results ==
              (std::map<std::size_t, std::string>{{0, "aa"}, {1, ""}, {2, large + large}}));
}

TEST(Workers, KeepTheirStateUntilTheyRetire) {
  int served = 0;
  const auto count = [&](const Task& task, Worker& worker) {
    if (task.request == "retire") worker.retire();
    return std::to_string(++served);
  };
  EXPECT_THAT(run({1}, {"", "retire", ""}, count).results,
              ElementsAre(Pair(0, "1"), Pair(1, "2"), Pair(2, "1")));
}

TEST(Workers, ReportEveryKindOfCrashAndGoOn) {
  const auto misbehave = [](const Task& task, Worker& worker) -> std::string {
    worker.mark(task.id + 10);
    if (task.request == "exit") _exit(0);
    if (task.request == "kill") raise(SIGKILL);
    if (task.request == "throw") throw std::logic_error{"oops"};
    if (task.request != "abort") return "fine";
    std::fputs("bad route\nBacktrace:\n -> 0# main\n", stderr);
    std::abort();
  };
  const Endings endings = run({2}, {"abort", "exit", "kill", "throw", ""}, misbehave);
  EXPECT_THAT(endings.results, ElementsAre(Pair(4, "fine")));
  EXPECT_EQ(to_string(endings.crashes.at(0)),
            "died of signal 6 (Aborted) after printing: bad route");
  EXPECT_EQ(endings.crashes.at(1).cause, "exited with status 0");
  EXPECT_THAT(endings.crashes.at(2).cause, HasSubstr("killed"));
  EXPECT_THAT(endings.crashes.at(3).cause, HasSubstr("oops"));
  for (const auto& [id, crash] : endings.crashes) EXPECT_EQ(crash.mark, id + 10);
}

TEST(Workers, StopATaskThatSpinsButNotOneThatSleepsOrProgresses) {
  const auto work = [](const Task& task, Worker& worker) -> std::string {
    if (task.request == "sleep") usleep(400'000);
    while (task.request == "spin") worker.mark(7);
    for (int step = 0; task.request == "work" && std::clock() < CLOCKS_PER_SEC / 2; ++step) {
      worker.mark(step);
    }
    return "done";
  };
  const Endings endings = run({3, Seconds{0.2}}, {"spin", "sleep", "work"}, work);
  EXPECT_THAT(endings.results, ElementsAre(Pair(1, "done"), Pair(2, "done")));
  EXPECT_TRUE(endings.crashes.at(0).stalled);
  EXPECT_EQ(endings.crashes.at(0).mark, 7U);
}

TEST(Workers, StopTheOneThatTakesTooMuchMemory) {
  const auto work = [](const Task& task, Worker&) -> std::string {
    const std::string held(task.request == "greedy" ? 200'000'000 : 1, 'x');
    while (held.size() > 1) pause();
    return held;
  };
  const Endings endings = run({.jobs = 2, .memory_limit = mebibytes(150)}, {"greedy", ""}, work);
  EXPECT_THAT(endings.results, ElementsAre(Pair(1, "x")));
  EXPECT_TRUE(endings.crashes.at(0).killed);
  EXPECT_THAT(endings.crashes.at(0).cause, HasSubstr("150 MiB"));
}

TEST(Workers, TakeTasksThatAResultAdds) {
  WorkerPool pool{{1}};
  pool.add("a");
  pool.add("c");
  std::string order;
  pool.run({.work = [](const Task& task, Worker&) { return task.request; },
            .on_result =
                [&](const Task&, std::string_view result) {
                  order += result;
                  if (result != "a") return;
                  pool.add("d");
                  pool.add_first("b");
                }});
  EXPECT_EQ(order, "abcd");
}

TEST(Workers, PassAnInputErrorToTheCaller) {
  const auto refuse = [](const Task&, Worker&) -> std::string { throw InputError{"bad file"}; };
  EXPECT_THAT([&] { run({1}, {""}, refuse); }, testing::ThrowsMessage<InputError>("bad file"));
}

}  // namespace
}  // namespace collsim::sim
