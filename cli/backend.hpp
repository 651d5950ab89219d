#pragma once

#include <optional>

#include "collsim/cli/command.hpp"
#include "collsim/mpi/launcher/launcher.hpp"

namespace collsim::cli {

/// Where ranks run: `--backend`, and the options of the backends that are launched.
class BackendChoice {
 public:
  /// `timeout` is the default of `--timeout`.
  explicit BackendChoice(Seconds timeout) { launch_.timeout = timeout; }
  /// For a command that needs an MPI library: `sim` is not offered, and the default is `mpi`.
  static BackendChoice without_sim(Seconds timeout);

  /// Gives `others` and then its own, which store what they read in this object.
  std::vector<Option> options(std::vector<Option> others);

  /// Nothing for `sim`. Throws an InputError if that was given a launcher's option.
  std::optional<mpi::LaunchOptions> launch_options(const std::vector<std::string>& plugins) const;

  /// What a command line needs to make the same choice.
  const std::vector<std::string>& words() const { return words_; }

 private:
  bool offers_sim_ = true;
  bool is_launched_ = false;
  mpi::LaunchOptions launch_;
  std::vector<std::string> words_;
};

}  // namespace collsim::cli
