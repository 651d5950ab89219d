#include "collsim/mpi/launcher/process.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "collsim/support/error.hpp"

namespace collsim::mpi {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw std::system_error{errno, std::generic_category(), "cannot make a pipe"};
    out = Descriptor{ends[0]};
    in = Descriptor{ends[1]};
  }
  Descriptor out;
  Descriptor in;
};

int shell_status(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void remove_directory(const std::string& directory) {
  std::error_code ignored;
  std::filesystem::remove_all(directory, ignored);
}

[[noreturn]] void execute(Command command) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  for (const auto& [name, value] : command.environment) setenv(name.c_str(), value.c_str(), 1);
  for (const auto& [name, value] : command.default_environment)
    setenv(name.c_str(), value.c_str(), 0);
  std::vector<char*> words;
  words.reserve(command.words.size() + 1);
  for (std::string& word : command.words) words.push_back(word.data());
  words.push_back(nullptr);
  if (command.directory.empty() || chdir(command.directory.c_str()) == 0)
    execvp(words[0], words.data());
  std::fprintf(stderr, "cannot run %s: %s\n", words[0], std::strerror(errno));
  _exit(127);
}

bool has_ended(pid_t child, int& status) { return waitpid(child, &status, WNOHANG) != 0; }

/// Kills the children of this process, and then the orphans that it inherits from them.
void kill_descendants() {
  do {
    std::ifstream children{"/proc/thread-self/children"};
    for (pid_t child = 0; children >> child;) kill(child, SIGKILL);
  } while (wait(nullptr) > 0);
}

/// Runs the command until it ends or the lifeline closes, and gives its status.
int guard(const Command& command, int lifeline) {
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t launcher = fork();
  if (launcher == 0) execute(command);
  if (launcher < 0) return 127;

  constexpr int tick_ms = 5;
  int status = 0;
  bool is_running = true;
  for (pollfd closed{lifeline, POLLIN, 0}; is_running && poll(&closed, 1, tick_ms) <= 0;) {
    is_running = !has_ended(launcher, status);
  }
  // A launcher that is asked to stop clears its shared memory and its ranks on other machines.
  if (is_running) kill(launcher, SIGTERM);
  for (const auto deadline = Clock::now() + 5s; is_running && Clock::now() < deadline;) {
    poll(nullptr, 0, tick_ms);
    is_running = !has_ended(launcher, status);
  }
  kill_descendants();
  return is_running ? 128 + SIGKILL : shell_status(status);
}

/// Closes the pipe at its end.
void read_into(std::string& text, Descriptor& pipe) {
  std::array<char, 1 << 16> chunk;
  const ssize_t got = read(pipe.get(), chunk.data(), chunk.size());
  if (got > 0) {
    text.append(chunk.data(), got);
  } else if (got == 0 || errno != EINTR) {
    pipe = {};
  }
}

}  // namespace

ProcessTree::HeldSignals::HeldSignals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&held, signal);
  }
  sigprocmask(SIG_BLOCK, &held, &before_);
  pending_ = Descriptor{signalfd(-1, &held, SFD_CLOEXEC)};
}

void ProcessTree::HeldSignals::release() const { sigprocmask(SIG_SETMASK, &before_, nullptr); }

ProcessTree::ProcessTree(const std::function<Command(const std::string&)>& prepare) {
  const char* chosen = std::getenv("TMPDIR");
  const std::filesystem::path parent = chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
  std::string directory = std::filesystem::absolute(parent / "collsim-XXXXXX");
  if (mkdtemp(directory.data()) == nullptr) {
    throw InputError{fmt::format("cannot create a temporary directory in {}: {}; set TMPDIR",
                                 parent.string(), std::strerror(errno))};
  }
  try {
    start(prepare(directory), directory);
  } catch (...) {
    remove_directory(directory);
    throw;
  }
}

void ProcessTree::start(const Command& command, const std::string& directory) {
  Pipe lifeline;
  Pipe output;
  Pipe errors;
  std::fflush(nullptr);
  guardian_ = fork();
  if (guardian_ < 0)
    throw std::system_error{errno, std::generic_category(), "cannot start a process"};
  if (guardian_ == 0) {
    lifeline.in = {};
    dup2(output.in.get(), STDOUT_FILENO);
    dup2(errors.in.get(), STDERR_FILENO);
    const int status = guard(command, lifeline.out.get());
    remove_directory(directory);
    _exit(status);
  }
  lifeline_ = std::move(lifeline.in);
  output_pipe_ = std::move(output.out);
  error_pipe_ = std::move(errors.out);
}

ProcessTree::~ProcessTree() { stop(); }

ProcessTree::Event ProcessTree::read_line(std::string& line, Clock::time_point deadline) {
  constexpr std::size_t longest_text = 1 << 20;
  while (true) {
    if (const std::size_t end = output_.find('\n');
        end != std::string::npos || output_.size() > longest_text) {
      line = output_.substr(0, end);
      output_.erase(0, line.size() + 1);
      return Event::line;
    }
    if (!output_pipe_.is_open() && !error_pipe_.is_open()) return Event::end;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    std::array<pollfd, 3> watched{{{output_pipe_.get(), POLLIN, 0},
                                   {error_pipe_.get(), POLLIN, 0},
                                   {signals_.descriptor(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(std::clamp(left, 0ms, 1000ms).count()));
    if (watched[2].revents != 0) {
      stop();
      signals_.release();
      throw InputError{"interrupted"};
    }
    if (watched[1].revents != 0) read_into(errors_, error_pipe_);
    errors_.resize(std::min(errors_.size(), longest_text));
    if (watched[0].revents != 0) {
      read_into(output_, output_pipe_);
    } else if (left <= 0ms) {
      return Event::timeout;
    }
  }
}

int ProcessTree::stop() {
  if (guardian_ == 0) return status_;
  lifeline_ = {};
  int status = 0;
  while (waitpid(guardian_, &status, 0) < 0 && errno == EINTR) continue;
  guardian_ = 0;
  return status_ = shell_status(status);
}

}  // namespace collsim::mpi
