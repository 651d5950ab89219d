#include "collsim/support/output.hpp"

#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>
#include <set>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "collsim/support/descriptor.hpp"
#include "collsim/support/error.hpp"

namespace collsim {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& path, int error) {
  const std::string_view advice = error == ENOENT   ? "; create its directory first"
                                  : error == EISDIR ? "; name a file in it"
                                                    : "";
  throw InputError{fmt::format("cannot write {}: {}{}", path, std::strerror(error), advice)};
}

/// A device or a pipe cannot be replaced, only written to.
bool is_stream(const std::string& path) {
  std::error_code absent;
  return fs::is_other(path, absent);
}

/// Holds signals back while it lives, so that Ctrl-C cannot leave a draft behind.
class Uninterrupted {
 public:
  Uninterrupted() {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&held, number);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// A new file beside its target, which it either replaces or leaves alone.
class Draft {
 public:
  explicit Draft(const std::string& path) : shown_{path} {
    std::error_code error;
    target_ = fs::weakly_canonical(path, error);
    if (error) refuse(shown_, error.value());
    draft_ = target_.parent_path() / fmt::format(".collsim-{:08x}", std::random_device{}());
    file_ = Descriptor{open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    if (!file_.is_open()) refuse(shown_, errno);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(draft_.c_str()); }

  void commit(std::string_view contents) const {
    struct stat old{};
    const bool replaces = stat(target_.c_str(), &old) == 0;
    if (replaces) fchmod(file_.get(), old.st_mode & ACCESSPERMS);
    // Some file systems report a full disk only on closing, or when asked to flush.
    if (!write_all(file_.get(), contents) || close(dup(file_.get())) != 0 ||
        (replaces && fdatasync(file_.get()) != 0) || rename(draft_.c_str(), target_.c_str()) != 0) {
      refuse(shown_, errno);
    }
  }

 private:
  Uninterrupted uninterrupted_;
  std::string shown_;
  fs::path target_;
  fs::path draft_;
  Descriptor file_;
};

}  // namespace

Output::Output(std::string path) : path_{std::move(path)} {
  if (path_.empty()) throw InputError{"the file name is empty; use - for standard output"};
  if (is_standard_output()) return;
  std::error_code absent;
  if (fs::is_directory(path_, absent) || path_.ends_with('/')) refuse(path_, EISDIR);
  if (access(path_.c_str(), W_OK) != 0 && errno != ENOENT) refuse(path_, errno);
  if (!is_stream(path_)) const Draft trial{path_};
}

void Output::write(std::string_view contents) const {
  if (path_.empty()) return;
  if (is_standard_output()) {
    std::fflush(stdout);
    if (!write_all(STDOUT_FILENO, contents)) refuse("to standard output", errno);
  } else if (is_stream(path_)) {
    const Descriptor stream{open(path_.c_str(), O_WRONLY | O_CLOEXEC)};
    if (!stream.is_open() || !write_all(stream.get(), contents)) refuse(path_, errno);
  } else {
    Draft{path_}.commit(contents);
  }
}

bool Output::is_file() const { return *this && !is_standard_output() && !is_stream(path_); }

void check_distinct(const std::vector<Output*>& outputs, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  std::set<fs::path> taken;
  for (const Output* output : outputs) {
    if (!output->is_file() && !output->is_standard_output()) continue;
    for (const std::string& input : inputs) {
      if (output->is_file() && fs::equivalent(input, output->path(), ignored))
        throw InputError{fmt::format("{} is an input; name another file", output->path())};
    }
    if (taken.insert(fs::weakly_canonical(fs::absolute(output->path()), ignored)).second) continue;
    throw InputError{
        fmt::format("{} is named twice; give each report a file of its own", output->path())};
  }
}

}  // namespace collsim
