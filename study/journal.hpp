#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collsim/results/results.hpp"
#include "collsim/support/descriptor.hpp"

namespace collsim::study {

/// Keeps finished work on disk until its reports have been written. The file has a header line and
/// then a line for each item.
class Journal {
 public:
  /// If the file at `path` is the journal of another `command`, it is kept, and this journal gets a
  /// file beside it. One of the same command is overwritten if the `description` of the inputs, the
  /// program or a plug-in has changed.
  Journal(std::string path, std::string_view command, std::string_view description);

  const std::string& path() const { return path_; }

  /// The lines that an interrupted run left. Some may be incomplete.
  std::vector<std::string> recover();

  /// Whether the line is now on disk. If not, errno says why.
  bool append(std::string_view line);

  void discard() const;

 private:
  std::string path_;
  std::string header_;
  Descriptor file_;
  bool has_recovered_ = false;
};

/// The rows among the lines of a study's journal, in order.
std::vector<Row> parse_journal_rows(const std::vector<std::string>& lines);

/// Reads the JSON that `run` wrote, or the finished points of a journal. Throws InputError.
Results read_results_or_journal(const std::string& path);

/// Where a study that writes no file keeps its journal: in the user's cache, or else nowhere.
std::string cached_journal_path(const std::string& scenario_path, Shard shard);

}  // namespace collsim::study
