// The OSU micro-benchmarks. An execution prints a title, and then a table for each datatype.

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include "collsim/calibration/readers/log_table.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::calibration {
namespace {

enum class OsuColumn : std::uint8_t {
  size,
  average,
  minimum,
  maximum,
  bandwidth,
  message_rate,
  validation,
  transmit_size,
  unused,
};

/// Headings without their spaces. Percentiles are of the mean over ranks, so they are not used.
constexpr auto osu_headings = std::to_array<std::pair<std::string_view, OsuColumn>>(
    {{"size", OsuColumn::size},
     {"avglatency(us)", OsuColumn::average},
     {"latency(us)", OsuColumn::average},
     {"minlatency(us)", OsuColumn::minimum},
     {"maxlatency(us)", OsuColumn::maximum},
     {"bandwidth(mb/s)", OsuColumn::bandwidth},
     {"mb/s", OsuColumn::bandwidth},
     {"messages/s", OsuColumn::message_rate},
     {"validation", OsuColumn::validation},
     {"transmitsize", OsuColumn::transmit_size},
     {"iterations", OsuColumn::unused},
     {"ptaillat(us)", OsuColumn::unused},
     {"ptailbw(mb/s)", OsuColumn::unused}});

/// With fewer messages between acknowledgements, the round trip is much of a window's time.
constexpr int min_window_size = 16;

bool is_osu_heading(const LogLine& line) {
  return line.text.starts_with("# size ") || line.text.starts_with("# avg latency") ||
         line.text.starts_with("# overall");
}

class OsuTable {
 public:
  /// `header` has the lines from the title to the first heading.
  OsuTable(Source& source, LogLines header, const LogLine& heading) : source_{&source} {
    read_title(header.front().split_words());
    for (const LogLine& line : header.subspan(1)) read_header_line(line);
    read_heading(heading);
    prototype_.layout = choose_layout();
  }

  Measurement operator()(const Words& cells) {
    check_cell_count(cells, required_cell_count_, column_count_);
    Measurement row = prototype_;
    if (columns_.contains(OsuColumn::size)) row.size = read_size(cells);
    if (const auto column = columns_.find(OsuColumn::validation);
        column != columns_.end() && cells[column->second] != "pass") {
      throw_validation_failure(title_, cells[0]);
    }
    row.time =
        row.pattern == Pattern::stream ? read_interval(cells, row.size) : read_latency(cells);
    // osu_reduce_scatter's size is the whole vector.
    if (collective_ && is_reduce_scatter(*collective_)) row.size.value /= row.layout.ranks;
    return row;
  }

 private:
  /// Such as `# osu mpi-cuda all-to-all personalized exchange latency test v7.4`.
  void read_title(const Words& words) {
    const std::size_t end = find_word(words, "test").value_or(words.size());
    const std::string_view model = words.size() > 2 ? words[2] : "";
    const std::size_t start = std::min<std::size_t>(3, end);
    const std::string name =
        fmt::format("{}", fmt::join(std::span{words}.subspan(start, end - start), " "));
    title_ = "OSU " + name;
    prototype_.on_gpu = model.starts_with("mpi-");
    if (words[1] != "osu" || (model != "mpi" && !prototype_.on_gpu))
      throw_unmodelled(fmt::format("OSU {} {}", model, name));
    if (name.contains("persistent") || name.contains("non-blocking")) {
      throw UnusableTiming{title_ +
                           " does not time blocking calls, which are all that calibration models"};
    }
    is_multi_latency_ = name == "multi latency";
    needs_pairs_ = name == "multiple bandwidth / message rate";
    if (name == "latency" || is_multi_latency_) {
      prototype_.pattern = Pattern::ping_pong;
    } else if (name == "bandwidth" || needs_pairs_) {
      prototype_.pattern = Pattern::stream;
    } else {
      read_collective_name(name);
    }
  }

  void read_collective_name(std::string_view name) {
    const auto [first, rest] = cut(name, ' ');
    std::string word{first};
    std::erase(word, '-');
    collective_ = find_collective(word == "broadcast" ? "bcast" : word);
    if (!collective_ || (rest != "latency" && rest != "personalized exchange latency"))
      throw_unmodelled(title_);
    prototype_.selection = select_automatic(*collective_);
  }

  void read_header_line(const LogLine& line) {
    const Words words = line.split_words();
    if (line.text.starts_with("# [ pairs:")) {
      pairs_ = std::clamp(parse_int(get_word_after(words, "pairs:")), 0, 1 << 20);
      const std::string_view window = get_word_after(words, "size:");
      if (!is_unsigned_integer(window) || parse_int(window) < min_window_size) {
        throw UnusableTiming{
            fmt::format("{} has the window size {}, and a stream needs at least {}", title_, window,
                        min_window_size)};
      }
    } else if (line.text.starts_with("# send buffer on")) {
      const auto host_count = std::ranges::count(words, "host");
      if (host_count != 2 && std::ranges::count(words, "device") != 2)
        throw UnusableTiming{title_ + " uses managed memory, or copies between host and device"};
      prototype_.on_gpu = host_count == 0;
    } else if (line.is_comment() && words.size() > 1 && words[1] != "datatype:") {
      source_->output.notes.insert(fmt::format(R"({}: ignored the unknown header line "{:.100}")",
                                               source_->path, line.text));
    }
  }

  void read_heading(const LogLine& heading) {
    if (heading.text.empty())
      throw InputError{
          "these numbers have no heading above them; keep the lines that start with #"};
    std::string text = heading.text;
    std::erase_if(text,
                  [](char letter) { return std::string_view{"# 0123456789"}.contains(letter); });
    for (std::string_view rest = text; !rest.empty(); ++column_count_) {
      const auto* known = std::ranges::find_if(
          osu_headings, [rest](const auto& entry) { return rest.starts_with(entry.first); });
      if (known == osu_headings.end()) throw_unknown_column(title_, rest);
      rest.remove_prefix(known->first.size());
      columns_.emplace(known->second, column_count_);
      if (known->second != OsuColumn::unused) required_cell_count_ = column_count_ + 1;
    }
    if (columns_.contains(OsuColumn::transmit_size))
      throw UnusableTiming{title_ +
                           " was run with a derived datatype (-D), whose packing is in its times"};
    // A title that is lost, say in another process's output, would leave the last one in force.
    const bool is_stream = prototype_.pattern == Pattern::stream;
    if (!columns_.contains(is_stream ? OsuColumn::bandwidth : OsuColumn::average) ||
        columns_.contains(OsuColumn::size) == (collective_ == Collective::barrier)) {
      throw InputError{fmt::format(
          "the heading does not belong to the last title, {}; put its own title above it", title_)};
    }
    prototype_.follows_barrier = collective_ && columns_.contains(OsuColumn::maximum);
  }

  Layout choose_layout() const {
    const Layout assumed = source_->assumed.layout;
    if ((collective_ || is_multi_latency_) && assumed.ranks == 0) throw_unknown_ranks(title_);
    if (collective_) return assumed;
    if (is_multi_latency_) {
      if (assumed.is_one_node() || assumed.ranks == 2 * assumed.ranks_per_node) return assumed;
      throw UnusableTiming{title_ + " ran on more than two nodes, or on two unequal ones"};
    }
    if (needs_pairs_ && !pairs_)
      throw InputError{title_ + R"( has lost its line "# [ pairs: N ]"; put it back)"};
    // The options usually describe the collectives' job, and not this one.
    const int pair_count = pairs_.value_or(1);
    const int ranks = 2 * pair_count;
    if (assumed.is_one_node() &&
        (assumed.ranks == 0 ? assumed.ranks_per_node : assumed.ranks) == ranks)
      return {ranks, ranks};
    if (assumed.ranks_per_node > pair_count) {
      source_->output.notes.insert(fmt::format(
          "{} is taken to be between two nodes; for one node, give --ranks {} --ranks-per-node {}",
          title_, ranks, ranks));
    }
    return {ranks, pair_count};
  }

  Bytes read_size(const Words& cells) {
    const Count size = parse_count(cells[0]);
    if (size <= std::exchange(last_size_, size))
      throw InputError{
          "the sizes start again without a heading; put the title and heading above this row"};
    return Bytes{size};
  }

  std::optional<double> read_cell(const Words& cells, OsuColumn column) const {
    const auto found = columns_.find(column);
    return found == columns_.end() ? std::nullopt : std::optional{parse_real(cells[found->second])};
  }

  /// The slowest rank's time where there is one, since that is what collsim predicts.
  Seconds read_latency(const Words& cells) const {
    const double average = *read_cell(cells, OsuColumn::average);
    const double maximum = read_cell(cells, OsuColumn::maximum).value_or(average);
    if (columns_.contains(OsuColumn::maximum))
      check_time_order(read_cell(cells, OsuColumn::minimum).value_or(average), average, maximum);
    return from_microseconds(collective_ ? maximum : average);
  }

  Seconds read_interval(const Words& cells, Bytes size) const {
    double bandwidth = *read_cell(cells, OsuColumn::bandwidth);
    if (const auto rate = read_cell(cells, OsuColumn::message_rate)) {
      const double expected = *rate * static_cast<double>(size.value) / 1e6;
      if (!matches_printed(bandwidth, expected, 0.01))
        throw UnusableTiming{fmt::format("{} MB/s contradicts {} messages/s", bandwidth, *rate)};
      if (bandwidth < 1) bandwidth = expected;  // It has more significant digits.
    }
    if (bandwidth == 0) throw UnusableTiming{"the bandwidth was rounded to zero"};
    return compute_stream_interval(size, prototype_.layout, bandwidth);
  }

  Source* source_;
  std::string title_;
  Measurement prototype_;
  std::optional<Collective> collective_;
  bool is_multi_latency_ = false;
  bool needs_pairs_ = false;
  std::optional<int> pairs_;
  std::map<OsuColumn, std::size_t> columns_;
  std::size_t column_count_ = 0;
  std::size_t required_cell_count_ = 0;
  Count last_size_ = -1;
};

}  // namespace

void read_osu_run(Source& source, LogLines lines) {
  const std::vector<LogLines> pieces = split_lines_before(lines, is_osu_heading);
  constexpr std::size_t max_header_lines = 64;
  const LogLines header = pieces.front().first(std::min(pieces.front().size(), max_header_lines));
  for (const LogLines table : pieces) {
    const LogLine& heading = table.front();
    const bool has_heading = is_osu_heading(heading);
    const bool has_sizes = !has_heading || heading.text.starts_with("# size ");
    read_table(source, find_numeric_rows(table, has_sizes), [&]() -> RowParser {
      // Without a heading, the title may still explain why the rows are of no use.
      return OsuTable{source, header, has_heading ? heading : LogLine{}};
    });
  }
}

}  // namespace collsim::calibration
