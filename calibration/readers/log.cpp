// Cuts a log into executions of benchmark programs, and gives each to its suite's reader.

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "collsim/calibration/readers/log_table.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::calibration {
namespace {

using RunReader = void (*)(Source&, LogLines);

/// Removes the rank that `mpirun --tag-output`, `srun -l` or `mpiexec -l` puts first.
std::string_view strip_rank_prefix(std::string_view line) {
  for (const std::string_view tag : {"<stdout>:", "<stderr>:"}) {
    if (line.contains(tag)) return line.substr(line.find(tag) + tag.size());
  }
  if (const auto [rank, rest] = cut(line, ':'); is_unsigned_integer(rank) && rank != line)
    return rest;
  if (const auto [rank, rest] = cut(line, ']');
      rank.starts_with('[') && is_unsigned_integer(rank.substr(1)))
    return rest;
  return line;
}

std::vector<LogLine> collect_log_lines(const Source& source) {
  const std::size_t terminated_count = std::ranges::count(source.text, '\n');
  std::vector<LogLine> lines;
  source.for_each_line([&](const std::string& raw, std::size_t number) {
    std::string text = lower_case(strip_rank_prefix(trim(raw)));
    std::ranges::replace(text, '\t', ' ');
    LogLine line{number, fmt::format("{}", fmt::join(split(text, ' '), " ")),
                 number > terminated_count};
    if (line.is_comment() || std::isdigit(static_cast<unsigned char>(line.text[0])) != 0)
      lines.push_back(std::move(line));
  });
  return lines;
}

void read_untitled_run(Source& source, LogLines lines) {
  std::vector<const LogLine*> rows = find_numeric_rows(lines, true);
  std::erase_if(rows, [](const LogLine* row) { return !row->text.contains(' '); });
  read_table(source, rows, []() -> RowParser {
    throw InputError{
        "these numbers have no title and heading above them; keep the benchmark's lines that "
        "start with #"};
  });
}

/// nccl-tests print these in this order, and each release omits some. Zero for any other line.
int get_nccl_header_stage(const std::string& text) {
  if (text.starts_with("# nccl-tests version") || text.starts_with("# rccl-tests version"))
    return 1;
  if (text.starts_with("# collective test starting")) return 2;
  if (text.starts_with("# nthread ")) return 3;
  if (text.starts_with("# rank 0 ") && text.contains(" pid ")) return 4;
  return text.starts_with('#') && text.contains(" busbw") ? 5 : 0;
}

/// Finds the lines at which an execution starts.
class RunDetector {
 public:
  /// The reader of the execution that starts at this line, if one does.
  RunReader detect_start(const std::string& text) {
    if (text.starts_with("# osu ") || text.starts_with("# omb")) return start(read_osu_run);
    const bool is_banner = text.starts_with("# intel") && text.contains(" benchmark");
    if (is_banner || (text.starts_with("# benchmarking ") && current_ != read_imb_run))
      return start(read_imb_run);
    const int stage = get_nccl_header_stage(text);
    if (stage == 0) return nullptr;
    const bool is_new = stage <= std::exchange(nccl_stage_, stage) || current_ != read_nccl_run;
    return is_new ? start(read_nccl_run) : nullptr;
  }

 private:
  RunReader start(RunReader reader) { return current_ = reader; }

  RunReader current_ = nullptr;
  int nccl_stage_ = 0;
};

}  // namespace

void read_log(Source& source) {
  const std::vector<LogLine> lines = collect_log_lines(source);
  RunDetector detector;
  RunReader reader = read_untitled_run;
  std::size_t start = 0;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const RunReader next = detector.detect_start(lines[index].text);
    if (next == nullptr) continue;
    reader(source, LogLines{lines}.subspan(start, index - start));
    reader = next;
    start = index;
  }
  reader(source, LogLines{lines}.subspan(start));
}

}  // namespace collsim::calibration
