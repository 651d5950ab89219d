#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

#include "collsim/support/descriptor.hpp"

namespace collsim::mpi {

struct Command {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;
  /// Set unless the user's environment has them.
  std::map<std::string, std::string> default_environment;
  std::string directory;  ///< If empty, ours.
};

/// A launcher and all that it starts, with a temporary directory of their own.
///
/// Neither outlives this object or this process, however that ends: a guardian process adopts
/// every orphan, and cleans up when its pipe from us closes. Ctrl-C takes effect once it has.
class ProcessTree {
 public:
  /// `prepare` fills the directory and says what to run. Throws InputError.
  explicit ProcessTree(const std::function<Command(const std::string& directory)>& prepare);
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree();

  enum class Event : std::uint8_t { line, end, timeout };
  /// Waits until `deadline` for a line of standard output.
  Event read_line(std::string& line, std::chrono::steady_clock::time_point deadline);

  /// Ends whatever still runs, and gives the launcher's exit status as a shell would.
  int stop();
  /// The start of what was written to standard error.
  const std::string& errors() const { return errors_; }

 private:
  /// Holds back the signals that would end us, and lets them through when destroyed.
  class HeldSignals {
   public:
    HeldSignals();
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;
    ~HeldSignals() { release(); }

    void release() const;
    /// Readable when one is pending.
    int descriptor() const { return pending_.get(); }

   private:
    sigset_t before_{};
    Descriptor pending_;
  };

  void start(const Command& command, const std::string& directory);

  HeldSignals signals_;
  pid_t guardian_ = 0;
  int status_ = 0;
  Descriptor lifeline_;
  Descriptor output_pipe_;
  Descriptor error_pipe_;
  std::string output_;
  std::string errors_;
};

}  // namespace collsim::mpi
