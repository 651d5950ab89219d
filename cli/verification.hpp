#pragma once

#include <string>
#include <vector>

#include "collsim/cli/options.hpp"
#include "collsim/results/results.hpp"
#include "collsim/results/verification.hpp"
#include "collsim/verify/campaign/matrix.hpp"

namespace collsim::cli {

// What `verify` and `audit` have in common.

/// Which cases to try: those that `--case` names, or else a matrix of them.
struct CaseChoice {
  /// They store what they read in this object. The argument describes the default of `--ranks`.
  std::vector<Option> options(std::string_view default_ranks);

  /// The shell command that shows a finding again. `words` are the command's name and the options
  /// that say where ranks run; `subject` narrows the matrix, for a finding that has no case.
  std::string command_for(const Finding& finding, std::vector<std::string> words,
                          const std::vector<std::string>& subject = {}) const;

  std::vector<std::string> cases;
  std::vector<verify::Groups> communicators;  ///< Empty unless they are given.
  verify::MatrixOptions matrix;
  std::vector<std::string> matrix_words;  ///< The options that chose the matrix, as given.
};

/// What becomes of a verification: the table, the files asked for, and the exit status.
class VerificationReports {
 public:
  /// Gives `others` and then its own, which store what they read in this object.
  std::vector<Option> options(std::vector<Option> others);

  /// Throws an InputError if a report would overwrite the other, or one of `inputs`.
  void check_paths(const std::vector<std::string>& inputs);

  /// Gives each file the shard's number, for shards that share a command line.
  void name_after(Shard shard);
  /// The first report that is a file of its own, or an empty path.
  std::string first_file() const;

  ExitStatus write(std::string_view command, const Verification& verification,
                   std::string_view footer = {}) const;

 private:
  Output json_;
  Output junit_;
};

}  // namespace collsim::cli
