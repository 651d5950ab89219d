#include "collsim/support/process/worker_process.hpp"

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <fstream>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "collsim/support/error.hpp"

namespace collsim {
namespace {

using Outcome = WorkerProcess::Outcome;
using Reply = WorkerProcess::Reply;

constexpr std::size_t kept_output = 1 << 16;

/// Goes before the text of a task or a reply.
struct Header {
  std::size_t length = 0;
  WorkerPool::TaskId task = 0;
  Outcome outcome = Outcome::result;
  bool is_last = false;
};

void require(bool succeeded) {
  if (!succeeded) throw std::system_error{errno, std::generic_category(), "cannot start a worker"};
}

/// A peer that has died is noticed when its answer is read.
void send_frame(int channel, Header header, std::string_view text) {
  header.length = text.size();
  std::string frame{reinterpret_cast<const char*>(&header), sizeof header};
  frame += text;
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t sent = send(channel, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(sent);
  }
}

bool receive_all(int channel, char* into, std::size_t size) {
  while (size > 0) {
    const ssize_t got = read(channel, into, size);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    into += got;
    size -= got;
  }
  return true;
}

bool receive_frame(int channel, Header& header, std::string& text) {
  if (!receive_all(channel, reinterpret_cast<char*>(&header), sizeof header)) return false;
  text.resize(header.length);
  return receive_all(channel, text.data(), text.size());
}

Reply attempt(const WorkerProcess::Work& work, const WorkerPool::Task& task, Worker worker) {
  try {
    std::string result = work(task, worker);
    return {Outcome::result, worker.is_retiring(), std::move(result)};
  } catch (const InputError& error) {
    return {Outcome::input_error, true, error.what()};
  } catch (const std::bad_alloc&) {
    return {Outcome::exception, true, "ran out of memory"};
  } catch (const std::exception& error) {
    return {Outcome::exception, true, fmt::format("threw an exception: {}", error.what())};
  } catch (...) {
    return {Outcome::exception, true, "threw an exception"};
  }
}

void become_worker(pid_t parent, int printed) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  // Ctrl-C is the parent's to take, or SimGrid's handler would pass it off as a crash.
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  sigprocmask(SIG_BLOCK, &interrupt, nullptr);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(printed, STDOUT_FILENO);
  dup2(printed, STDERR_FILENO);
}

[[noreturn]] void serve_tasks(const WorkerProcess::Work& work, int channel, Worker worker) {
  Header header;
  for (std::string request; receive_frame(channel, header, request);) {
    const Reply reply = attempt(work, {header.task, request}, worker);
    std::fflush(stdout);
    send_frame(channel, {.outcome = reply.outcome, .is_last = reply.is_last}, reply.text);
  }
  _exit(0);
}

}  // namespace

WorkerProcess::WorkerProcess(const Work& work) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  channel_ = Descriptor{ends[0]};
  const Descriptor far_channel{ends[1]};
  require(pipe2(ends.data(), O_CLOEXEC) == 0);
  printed_ = Descriptor{ends[0]};
  const Descriptor far_printed{ends[1]};
  require(fcntl(printed_.get(), F_SETFL, O_NONBLOCK) == 0);
  void* page =
      mmap(nullptr, sizeof *shared_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(page != MAP_FAILED);
  shared_ = new (page) SharedMemory{};

  // Or the worker would write what is buffered a second time.
  std::fflush(nullptr);
  const pid_t parent = getpid();
  pid_ = fork();
  require(pid_ >= 0);
  if (pid_ != 0) return;
  become_worker(parent, far_printed.get());
  capture_backtrace_on_fatal_signal(shared_->backtrace);
  serve_tasks(work, far_channel.get(), Worker{shared_->mark});
}

WorkerProcess::~WorkerProcess() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    await_death();
  }
  munmap(shared_, sizeof *shared_);
}

void WorkerProcess::start(const WorkerPool::Task& task) {
  shared_->mark.store(0);
  seen_mark_.reset();
  send_frame(channel_.get(), {.task = task.id}, task.request);
}

std::optional<Reply> WorkerProcess::read_reply() {
  Header header;
  std::string text;
  if (!receive_frame(channel_.get(), header, text)) return std::nullopt;
  return Reply{header.outcome, header.is_last, std::move(text)};
}

void WorkerProcess::collect_output() {
  std::array<char, kept_output> chunk;
  const ssize_t got = read(printed_.get(), chunk.data(), chunk.size());
  if (got > 0) output_.append(chunk.data(), got);
  if (output_.size() <= 2 * kept_output) return;
  const std::size_t excess = output_.size() - kept_output;
  write_all(STDERR_FILENO, std::string_view{output_}.substr(0, excess));
  output_.erase(0, excess);
}

std::string WorkerProcess::take_output() {
  collect_output();
  return std::exchange(output_, {});
}

Seconds WorkerProcess::time_without_progress() {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &used) != 0) return {};
  const Seconds now{static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec)};
  const Seconds spent = now - std::exchange(seen_time_, now);
  const std::uint64_t current = mark();
  if (std::exchange(seen_mark_, current) != current || (current & Worker::unwatched) != 0) {
    return stalled_for_ = {};
  }
  constexpr Seconds nap{0.02};
  return stalled_for_ += spent > Seconds{} ? spent : nap;
}

Bytes WorkerProcess::resident_memory() const {
  Count mapped = 0;
  Count resident = 0;
  std::ifstream{fmt::format("/proc/{}/statm", pid_)} >> mapped >> resident;
  return Bytes{resident * sysconf(_SC_PAGESIZE)};
}

void WorkerProcess::interrupt() const {
  constexpr int timeout_milliseconds = 2000;
  kill(pid_, SIGXCPU);
  pollfd closed{channel_.get(), POLLIN, 0};
  poll(&closed, 1, timeout_milliseconds);
}

Crash WorkerProcess::await_death() {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  pid_ = 0;
  if (!WIFSIGNALED(status)) {
    return {.cause = fmt::format("exited with status {}", WEXITSTATUS(status))};
  }
  const int number = WTERMSIG(status);
  if (number == SIGKILL) return {.killed = true, .cause = "was killed, perhaps for lack of memory"};
  return {.killed = number == SIGTERM,
          .cause = fmt::format("died of signal {} ({})", number, strsignal(number))};
}

}  // namespace collsim
