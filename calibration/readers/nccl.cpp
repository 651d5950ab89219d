// nccl-tests. An execution prints its parameters, its devices and one table.

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include "collsim/calibration/readers/groups.hpp"
#include "collsim/calibration/readers/log_table.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::calibration {
namespace {

constexpr auto nccl_columns =
    std::to_array<std::string_view>({"size", "count", "type", "redop", "root", "time", "algbw",
                                     "busbw", "#wrong", "error", "timestamp"});

constexpr auto nccl_type_sizes = std::to_array<std::pair<std::string_view, int>>({{"int8", 1},
                                                                                  {"uint8", 1},
                                                                                  {"f8e4m3", 1},
                                                                                  {"f8e5m2", 1},
                                                                                  {"half", 2},
                                                                                  {"bfloat16", 2},
                                                                                  {"int32", 4},
                                                                                  {"uint32", 4},
                                                                                  {"float", 4},
                                                                                  {"int64", 8},
                                                                                  {"uint64", 8},
                                                                                  {"double", 8}});

constexpr std::array nccl_collectives{
    Collective::allreduce, Collective::reduce,   Collective::bcast,  Collective::reduce_scatter,
    Collective::allgather, Collective::alltoall, Collective::gather, Collective::scatter};

struct NcclRow {
  Count size = 0;
  Count count = 0;
  std::optional<int> element_size;
  bool has_op = false;
  bool has_root = false;
  double time = 0;  ///< Out of place, in microseconds.
  double bus_bandwidth = 0;
  bool is_wrong = false;

  /// A row states its size twice and its time twice, in ways that depend on the collective.
  bool agrees_with(Collective collective, int ranks) const {
    const bool is_vector = has_one_vector(collective);
    const auto bytes = static_cast<double>(size);
    if (element_size &&
        static_cast<double>(count) * *element_size * (is_vector ? 1 : ranks) != bytes)
      return false;
    const double others = (ranks - 1.0) / ranks;
    const double factor = collective == Collective::allreduce ? 2 * others : is_vector ? 1 : others;
    // A long time is printed with two digits.
    return time <= 0 || ranks == 1 ||
           matches_printed(bus_bandwidth, factor * bytes / time / 1e3, 0.06);
  }
};

bool is_nccl_row(const LogLine& line) {
  const Words words = line.split_words();
  if (line.is_comment() || !is_unsigned_integer(words[0])) return false;
  if (words.size() < 3) return is_unsigned_integer(words.back()) && words[0].size() < 10;
  return is_unsigned_integer(words[1]) && !is_numeric_word(words[2].substr(0, 1));
}

class NcclTable {
 public:
  NcclTable(Source& source, LogLines lines, std::span<const LogLine* const> rows)
      : source_{&source} {
    prototype_.library = "nccl";
    prototype_.on_gpu = true;
    for (const LogLine& line : lines) {
      if (line.is_comment()) read_comment(line);
    }
    if (columns_.empty())
      throw InputError{
          "these numbers have no heading above them; keep the lines that start with #"};
    choose_layout();
    std::vector<NcclRow> parsed;
    for (const LogLine* row : rows) {
      try {
        parsed.push_back(parse_cells(row->split_words()));
      } catch (const UnusableTiming&) {
        continue;  // It is reported when its turn comes.
      }
    }
    if (has_failed_ && std::ranges::none_of(parsed, &NcclRow::is_wrong))
      throw UnusableTiming{title_ + " ends with \"Out of bounds values: FAILED\""};
    collective_ = name_.empty() ? infer_collective(parsed) : get_named_collective();
    prototype_.selection = select_automatic(collective_);
  }

  Measurement operator()(const Words& cells) const {
    const NcclRow parsed = parse_cells(cells);
    if (parsed.is_wrong)
      throw UnusableTiming{fmt::format("{} found wrong elements at {} bytes", title_, parsed.size)};
    Measurement row = prototype_;
    if (!parsed.agrees_with(collective_, row.layout.ranks)) {
      throw UnusableTiming{fmt::format("the count or the bus bandwidth contradicts {} on {} ranks",
                                       name_of(collective_), row.layout.ranks)};
    }
    row.size = Bytes{parsed.size / (has_one_vector(collective_) ? 1 : row.layout.ranks)};
    row.time = from_microseconds(parsed.time);
    return row;
  }

 private:
  void read_comment(const LogLine& line) {
    const std::string& text = line.text;
    const Words words = line.split_words();
    if (text.starts_with("# collective test ") && name_.empty()) {
      name_ = words.back().substr(0, words.back().rfind("_perf"));
      title_ += ' ' + name_;
    } else if (text.starts_with("# nthread ") || text.starts_with("# blocking enabled")) {
      read_parameters(text, words);
    } else if (text.starts_with("# rank ") && find_word(words, "pid")) {
      read_device(words);
    } else if (find_word(words, "busbw")) {
      read_heading(words);
    } else if (text.starts_with("# (b) ") && !find_word(words, "(us)")) {
      throw UnusableTiming{title_ + " does not give its times in (us)"};
    } else if (text.starts_with("# out of bounds values")) {
      has_failed_ = text.contains("failed");
    } else if (const std::size_t start = text.find("nccl-library="); start != std::string::npos) {
      const int code =
          parse_int(cut(cut(std::string_view{text}.substr(start), '=').second, ' ').first);
      prototype_.library = fmt::format("nccl-{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
    }
  }

  void read_parameters(const std::string& text, const Words& words) {
    if (text.starts_with("# blocking"))
      throw UnusableTiming{title_ + " was run with -z, so a barrier is in its times"};
    if (const auto index = find_word(words, "agg");
        index && *index + 2 < words.size() && words[*index + 2] != "1")
      throw UnusableTiming{title_ +
                           " was run with -m, so each time is a share of a group of calls"};
    // The line also has "warmup iters:" and "agg iters:".
    for (std::size_t index = 1; index + 1 < words.size(); ++index) {
      if (words[index] == "iters:" && words[index - 1] != "warmup" && words[index - 1] != "agg")
        prototype_.iteration_count = parse_int(words[index + 1]);
    }
    if (const std::string_view launches = get_word_after(words, "graph:");
        !launches.empty() && launches != "0")
      source_->output.notes.insert(title_ +
                                   " was run with -G, so its times lack the launch overhead");
  }

  void read_device(const Words& words) {
    if (parse_int(words[2]) != device_count_++)
      throw InputError{fmt::format("the list of devices lacks rank {}; keep all of its lines",
                                   device_count_ - 1)};
    const int node =
        nodes_.emplace(get_word_after(words, "on"), static_cast<int>(nodes_.size())).first->second;
    groups_[get_word_after(words, "group")].push_back(node);
    // The model's name follows the PCI address, which is in brackets.
    const auto address = std::ranges::find_if(words, [](auto word) { return word.ends_with(']'); });
    prototype_.gpu_model = lower_case(fmt::format("{}", fmt::join(address, words.end(), " ")));
  }

  void read_heading(const Words& words) {
    columns_.assign(words.begin() + 1, words.end());
    for (const std::string_view column : columns_) {
      if (column == "cputime")
        throw UnusableTiming{title_ + " was run with -C, and has CPU times only"};
      if (!std::ranges::contains(nccl_columns, column)) throw_unknown_column(title_, column);
    }
    const auto time = find_word(columns_, "time");
    if (!time || find_word(columns_, "busbw") != *time + 2)
      throw UnusableTiming{title_ + " lacks the columns time, algbw and busbw"};
  }

  void choose_layout() {
    if (groups_.empty()) {
      prototype_.layout = source_->assumed.layout;
      if (prototype_.layout.ranks == 0) throw_unknown_ranks(title_);
      return;
    }
    Groups groups;
    groups.reserve(groups_.size());
    for (const auto& [name, nodes] : groups_) groups.push_back(nodes);
    prototype_.layout = get_common_layout(groups, title_);
    if (groups.size() == 1) return;
    source_->output.notes.insert(
        fmt::format("{} ran {} groups of {} ranks at the same time; each row is one group's call",
                    title_, groups.size(), prototype_.layout.ranks));
  }

  /// NCCL_DEBUG writes into the middle of rows, so a damaged row does not discredit its table.
  NcclRow parse_cells(const Words& cells) const try {
    check_cell_count(cells, 6, cells.size());
    NcclRow row{.size = parse_count(cells[0]), .count = parse_count(cells[1])};
    const auto* type =
        std::ranges::find(nccl_type_sizes, cells[2], &std::pair<std::string_view, int>::first);
    if (type != nccl_type_sizes.end()) row.element_size = type->second;
    // Some releases leave the cell of the op blank.
    std::size_t index = 3;
    if (find_word(columns_, "redop") && !is_numeric_word(cells[index].substr(0, 1)))
      row.has_op = cells[index++] != "none";
    if (find_word(columns_, "root")) row.has_root = parse_int(cells[index++]) >= 0;
    const auto timing_columns = std::span{columns_}.subspan(*find_word(columns_, "time"));
    check_cell_count(cells, index + timing_columns.size(), cells.size());
    row.time = parse_real(cells[index]);
    row.bus_bandwidth = parse_real(cells[index + 2]);
    for (const std::string_view column : timing_columns) {
      const std::string_view cell = cells[index++];
      if (column == "#wrong" && cell != "n/a" && parse_real(cell) != 0) row.is_wrong = true;
      if (column == "error" && cell.contains('*')) row.is_wrong = true;
    }
    return row;
  } catch (const InputError& error) {
    throw UnusableTiming{error.what()};
  }

  Collective get_named_collective() const {
    std::string name = name_.substr(name_.rfind('/') + 1);
    if (name.starts_with("all_")) name.erase(3, 1);
    const auto collective = find_collective(name == "broadcast" ? "bcast" : name);
    if (!collective || !std::ranges::contains(nccl_collectives, *collective))
      throw_unmodelled(title_);
    return *collective;
  }

  /// Older releases do not name the collective, but their columns rule out most.
  Collective infer_collective(const std::vector<NcclRow>& rows) const {
    std::vector<std::string_view> candidates;
    for (const Collective collective : nccl_collectives) {
      const auto fits = [&](const NcclRow& row) {
        return row.has_op == is_reduction(collective) && row.has_root == has_root(collective) &&
               row.agrees_with(collective, prototype_.layout.ranks);
      };
      if (!std::ranges::all_of(rows, fits)) continue;
      if (collective == source_->assumed.collective) return collective;
      candidates.push_back(name_of(collective));
    }
    if (candidates.empty()) {
      throw InputError{fmt::format(
          "the table does not say which collective it timed, and its columns fit none on {} ranks",
          prototype_.layout.ranks)};
    }
    if (candidates.size() > 1) {
      throw InputError{
          fmt::format("the table does not say which collective it timed, and its columns fit {}; "
                      "give calibrate "
                      "--collective {}, or run a scenario with one collective",
                      fmt::join(candidates, " and "), candidates.front())};
    }
    source_->output.notes.insert(
        fmt::format("{}: a table with no name is read as {}, by its columns", source_->path,
                    candidates.front()));
    return *find_collective(candidates.front());
  }

  Source* source_;
  std::string name_;
  std::string title_ = "nccl-tests";
  Measurement prototype_;
  Collective collective_ = Collective::allreduce;
  Words columns_;
  int device_count_ = 0;
  std::map<std::string_view, int> nodes_;
  std::map<std::string_view, std::vector<int>> groups_;
  bool has_failed_ = false;
};

}  // namespace

void read_nccl_run(Source& source, LogLines lines) {
  std::vector<const LogLine*> rows;
  for (const LogLine& line : lines) {
    if (is_nccl_row(line)) rows.push_back(&line);
  }
  read_table(source, rows, [&]() -> RowParser { return NcclTable{source, lines, rows}; });
}

}  // namespace collsim::calibration
