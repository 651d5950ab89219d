// The Intel MPI Benchmarks. An execution prints a banner and its command line, and then a table for
// each benchmark and number of processes.

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "collsim/calibration/readers/groups.hpp"
#include "collsim/calibration/readers/log_table.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::calibration {
namespace {

constexpr auto imb_columns =
    std::to_array<std::string_view>({"group", "#bytes", "#repetitions", "t[usec]", "t_min[usec]",
                                     "t_max[usec]", "t_avg[usec]", "mbytes/sec", "msg/sec"});

bool is_imb_title(const LogLine& line) { return line.text.starts_with("# benchmarking "); }

bool is_imb_heading(const LogLine& line) {
  return line.is_comment() && line.text.contains("#repetitions");
}

/// What the banner and the command line say of all tables.
struct ImbRun {
  explicit ImbRun(LogLines preamble) {
    std::string command_line;
    bool is_in_command = false;
    for (const LogLine& line : preamble) {
      if (line.text.starts_with("# intel")) read_version(line.split_words());
      is_in_command = is_in_command && !line.text.contains("message length");
      if (is_in_command) command_line += line.text.substr(1) + ' ';
      is_in_command = is_in_command || line.text.starts_with("# calling sequence");
    }
    std::ranges::replace(command_line, '=', ' ');
    const Words options = split(command_line, ' ');
    const auto has_value = [&](std::string_view option, const Words& values) {
      return std::ranges::contains(values, get_word_after(options, option));
    };
    is_synchronised = !has_value("-sync", {"off", "0", "disable", "no", "false"});
    is_strided = has_value("-contig_type", {"resize", "resize_vec"});
    on_gpu = has_value("-mem_alloc_type", {"device", "shared"});
  }

  /// Such as `3.2.4`, `v4.0`, `2019`, `2019 update 6` or `2021.7`.
  void read_version(const Words& words) {
    for (std::string_view word : words) {
      if (word.starts_with('v')) word.remove_prefix(1);
      const auto [major, minor] = cut(cut(word, ',').first, '.');
      if (!is_unsigned_integer(major) || major.size() > 4) continue;
      const std::string_view update = minor.empty() ? get_word_after(words, "update") : minor;
      const bool is_first_release = update.empty() || update.starts_with('0');
      divides_reduce_scatter = parse_int(major) < 2019 || (major == "2019" && is_first_release);
      return;
    }
  }

  /// Whether Reduce_scatter's size is the whole vector. Unknown without a banner.
  std::optional<bool> divides_reduce_scatter;
  bool is_synchronised = true;
  bool is_strided = false;
  bool on_gpu = false;
};

/// Which ranks of MPI_COMM_WORLD a table's benchmark ran on.
struct ImbProcesses {
  explicit ImbProcesses(LogLines header) {
    for (const LogLine& line : header) {
      if (!line.text.starts_with('#')) continue;
      const Words words = line.split_words();
      if (find_word(words, "#processes")) {
        group_size = parse_int(cut(get_word_after(words, "="), ';').first);
        is_listed = line.text.contains("rank order");
      } else if (line.text.contains(" groups of ")) {
        group_count = parse_int(get_word_after(words, "("));
        group_size = parse_int(get_word_after(words, "of"));
        is_listed = true;
      } else if (line.text.contains(" additional process")) {
        idle_count = parse_int(get_word_after(words, "("));
      } else if (is_listed) {
        read_rank_list(words);
      }
    }
  }

  void read_rank_list(const Words& words) {
    // "# Group 3: 6 7" starts with the group's number, and -map's lines have ranks only.
    for (const std::string_view word : std::span{words}.subspan(1)) {
      if (is_unsigned_integer(word)) ranks.push_back(parse_int(word));
    }
  }

  Count count_all() const { return Count{group_size} * group_count + idle_count; }

  /// The node of each rank of each group, if MPI_COMM_WORLD fills the nodes in order.
  Groups assign_nodes(int ranks_per_node) const {
    const Count active_count = Count{group_size} * group_count;
    if (group_size < 1 || group_count < 1 || active_count > max_measured_ranks)
      throw InputError{fmt::format("a job must have from 1 to {} ranks", max_measured_ranks)};
    const bool has_order = std::ssize(ranks) == active_count;
    if (is_listed && !has_order && ranks_per_node > 1)
      throw UnusableTiming{"IMB lists only some of the ranks, so their nodes are unknown"};
    Groups groups(group_count);
    for (int index = 0; index < active_count; ++index)
      groups[index / group_size].push_back((has_order ? ranks[index] : index) / ranks_per_node);
    return groups;
  }

  int group_size = 0;
  int group_count = 1;
  int idle_count = 0;
  bool is_listed = false;
  std::vector<int> ranks;
};

class ImbTable {
 public:
  /// `header` has the lines from the title to the first heading.
  ImbTable(Source& source, const ImbRun& run, LogLines header, const LogLine& heading)
      : columns_{heading.split_words()} {
    read_title(header.front().split_words()[2], run);
    if (!is_imb_heading(heading))
      throw InputError{"these numbers have no heading above them; keep the line with #repetitions"};
    read_heading(run);
    ImbProcesses processes{header.subspan(1)};
    if (processes.group_size == 0)
      processes.group_size = collective_ ? source.assumed.layout.ranks : 2;
    if (processes.group_size == 0) throw_unknown_ranks(title_);
    prototype_.layout = collective_ ? get_collective_layout(processes, source.assumed.layout)
                                    : get_pair_layout(processes, source);
  }

  Measurement operator()(const Words& cells) const {
    const auto failure =
        std::ranges::find_if(cells, [](std::string_view cell) { return cell.ends_with(".;"); });
    if (failure != cells.end())
      throw UnusableTiming{
          fmt::format("{} skipped this size ({})", title_, cut(*failure, '.').first)};
    check_cell_count(cells, columns_.size(), columns_.size());
    const auto read_cell = [&](std::string_view name) {
      return find_word(columns_, name).transform([&](std::size_t index) {
        return parse_real(cells[index]);
      });
    };
    Measurement row = prototype_;
    if (const auto index = find_word(columns_, "#bytes"))
      row.size = Bytes{parse_count(cells[*index])};
    const double time = *read_cell(time_column_);
    if (const auto average = read_cell("t_avg[usec]"))
      check_time_order(read_cell("t_min[usec]").value_or(*average), *average, time);
    // Older releases count 2^20 bytes as a megabyte, and a short time has few digits.
    if (const auto rate = read_cell("mbytes/sec");
        rate && time > 0 &&
        !matches_printed(*rate, static_cast<double>(row.size.value) / time, 0.06 + 0.01 / time)) {
      throw UnusableTiming{fmt::format("{} Mbytes/sec contradicts the time of {} us", *rate, time)};
    }
    row.time = from_microseconds(time);
    if (has_whole_vector_) row.size.value /= row.layout.ranks;
    return row;
  }

 private:
  void read_title(std::string_view name, const ImbRun& run) {
    title_ = fmt::format("IMB {}", name);
    if (name.starts_with("multi-")) name = cut(name, '-').second;
    prototype_.on_gpu = run.on_gpu;
    collective_ = find_collective(name);
    if (collective_) {
      prototype_.selection = select_automatic(*collective_);
    } else if (name == "pingpong" || name == "pingpongspecificsource" ||
               name == "pingponganysource") {
      prototype_.pattern = Pattern::ping_pong;
    } else {
      throw_unmodelled(title_);
    }
    if (run.is_strided)
      throw UnusableTiming{title_ +
                           " was run with -contig_type resize, so packing is in its times"};
    if (!run.is_synchronised && collective_ &&
        (has_root(*collective_) || collective_ == Collective::scan ||
         collective_ == Collective::exscan)) {
      throw UnusableTiming{title_ + " was run with -sync off, so its successive calls overlap"};
    }
    if (collective_ != Collective::reduce_scatter) return;
    if (!run.divides_reduce_scatter) {
      throw InputError{
          "the sizes of IMB's Reduce_scatter depend on its version; keep the banner "
          "line \"Intel(R) MPI Benchmarks\" above the table"};
    }
    has_whole_vector_ = *run.divides_reduce_scatter;
  }

  void read_heading(const ImbRun& run) {
    for (const std::string_view column : columns_) {
      if (column == "defects")
        throw UnusableTiming{title_ + " comes from a -DCHECK build, whose times include checking"};
      if (!std::ranges::contains(imb_columns, column)) throw_unknown_column(title_, column);
    }
    const bool has_maximum = find_word(columns_, "t_max[usec]").has_value();
    time_column_ = has_maximum ? "t_max[usec]" : "t[usec]";
    if (!find_word(columns_, time_column_) ||
        find_word(columns_, "#bytes").has_value() == (collective_ == Collective::barrier) ||
        (collective_ && find_word(columns_, "mbytes/sec"))) {
      throw InputError{fmt::format(
          "the heading does not belong to the last title, {}; put its own title above it", title_)};
    }
    prototype_.follows_barrier = collective_ && has_maximum && run.is_synchronised;
  }

  Layout get_collective_layout(const ImbProcesses& processes, Layout assumed) const {
    const Groups groups = processes.assign_nodes(assumed.ranks_per_node);
    if (share_nodes(groups))
      throw UnusableTiming{title_ + " ran several groups on the same nodes at the same time"};
    return get_common_layout(groups, title_);
  }

  Layout get_pair_layout(const ImbProcesses& processes, Source& source) const {
    if (processes.group_size != 2) throw_unmodelled(title_ + " on other than 2 processes");
    const Layout assumed = source.assumed.layout;
    // A job of two processes is not the one that --ranks describes if that gives another number.
    if (processes.count_all() == 2 && assumed.ranks > 2 && assumed.ranks_per_node > 1) {
      source.output.notes.insert(title_ +
                                 " is taken to be between two nodes; for one node, give "
                                 "--ranks 2 --ranks-per-node 2");
      return {2, 1};
    }
    const Groups pairs = processes.assign_nodes(assumed.ranks_per_node);
    const Layout pair = get_common_layout(pairs, title_);
    const auto sharing_count = static_cast<int>(std::ranges::count(pairs, pairs.front()));
    return {2 * sharing_count, pair.ranks_per_node * sharing_count};
  }

  Words columns_;
  std::string title_;
  Measurement prototype_;
  std::optional<Collective> collective_;
  std::string_view time_column_;
  bool has_whole_vector_ = false;
};

}  // namespace

void read_imb_run(Source& source, LogLines lines) {
  const std::vector<LogLines> benchmarks = split_lines_before(lines, is_imb_title);
  const ImbRun run{is_imb_title(lines.front()) ? LogLines{} : benchmarks.front()};
  for (const LogLines benchmark : benchmarks) {
    const std::vector<LogLines> tables = split_lines_before(benchmark, is_imb_heading);
    for (std::size_t index = 0; index < tables.size(); ++index) {
      read_table(source, find_numeric_rows(tables[index], true), [&]() -> RowParser {
        if (!is_imb_title(benchmark.front()))
          throw InputError{R"(the table has lost its line "# Benchmarking NAME"; put it back)"};
        ImbTable table{source, run, tables.front(), tables[index].front()};
        if (index > 1)
          throw InputError{"a second heading follows one title; put its own title above it"};
        return table;
      });
    }
  }
}

}  // namespace collsim::calibration
