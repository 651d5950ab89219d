#include <algorithm>
#include <limits>
#include <ranges>

#include <fmt/format.h>

#include "collsim/calibration/readers/csv_cell.hpp"
#include "collsim/calibration/readers/csv_heading.hpp"
#include "collsim/calibration/readers/source.hpp"
#include "collsim/libraries/library.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::calibration {
namespace {

using Names = const std::vector<std::string_view>&;

/// The algorithm that a library knows by that number or name, with its data left whole.
template <class Predicate>
std::optional<Selection> find_library_algorithm(Collective collective, Predicate matches) {
  for (const Algorithm* algorithm : algorithms_for(collective, CommunicatorKind::intra)) {
    if (!matches(algorithm->peers)) continue;
    Selection selection{*algorithm};
    for (const Parameter& parameter : algorithm->parameters) {
      if (parameter.name == "segment") selection.set(parameter.name, parameter.minimum);
    }
    return selection;
  }
  return std::nullopt;
}

class CsvReader {
 public:
  explicit CsvReader(Source& source) : source_{source}, output_{source.output} {}

  void read(const std::string& line, std::size_t number) {
    if (auto heading = CsvHeading::parse(line)) {
      heading_ = std::move(heading);
      note_assumptions();
      return;
    }
    if (!heading_) return;
    fields_ = split_csv_fields(line, heading_->separator);
    const std::size_t width = heading_->columns.size();
    if (std::ranges::all_of(fields_, &std::string::empty)) return;
    if (trim(line).starts_with('#')) {
      if (fields_.size() == width) ++output_.left_out["a line that starts with # is a comment"];
      return;
    }
    if (std::ranges::count(line, '"') % 2 != 0) {
      throw InputError{"a quote is left open; remove it, or the line break in its cell"};
    }
    // Editors take the empty fields off the end of a line of tabs.
    if (heading_->separator == '\t' && fields_.size() < width) fields_.resize(width);
    if (fields_.size() != width) {
      throw InputError{fmt::format("it has {} fields and the heading has {}; complete or remove it",
                                   fields_.size(), width)};
    }
    check_system();
    try {
      output_.add(read_row({.file = source_.path, .line = number}));
    } catch (const UnusableTiming& reason) {
      ++output_.left_out[fmt::format("{:.400}", reason.what())];
    }
  }

 private:
  struct Cell {
    std::string_view column;
    std::string_view text;
  };

  /// In the first of these columns that has a value.
  std::optional<Cell> cell(Names names) const {
    const std::vector<std::string>& columns = heading_->columns;
    for (const std::string_view name : names) {
      const auto column = std::ranges::find(columns, name);
      if (column == columns.end()) continue;
      if (std::ranges::count(columns, name) > 1) {
        throw InputError{fmt::format("two columns are named {}; rename one", name)};
      }
      const std::string& text = fields_[column - columns.begin()];
      if (!text.empty()) return Cell{name, text};
    }
    return std::nullopt;
  }

  std::string_view field(Names names) const { return cell(names).value_or(Cell{}).text; }

  template <class Parser>
  auto parse(Names names, Parser parser) const {
    const std::optional<Cell> found = cell(names);
    if (!found) {
      throw InputError{fmt::format("it needs a value in a column named {}; add one, or remove it",
                                   fmt::join(names, " or "))};
    }
    try {
      return parser(found->text);
    } catch (const InputError& error) {
      throw InputError{fmt::format("{}: {}", found->column, error.what())};
    }
  }

  int integer(Names names) const {
    return parse(names, [](std::string_view text) { return parse_int(plain_whole_number(text)); });
  }

  Bytes size() const {
    return parse({"bytes", "size"}, [](std::string_view text) {
      return Bytes{parse_count(plain_whole_number(text))};
    });
  }

  double real(Names names) {
    return parse(
        names, [this](std::string_view text) { return decimals_.read(text, heading_->separator); });
  }

  void check_system() {
    const std::string_view system = field({"system"});
    if (system_.empty()) system_ = system;
    if (system.empty() || system == system_) return;
    throw InputError{fmt::format(
        R"(it is from "{}" and earlier rows are from "{}"; give one system's rows at a time)",
        system, system_)};
  }

  void note_assumptions() {
    if (const auto ignored = heading_->list_ignored_columns(); !ignored.empty()) {
      output_.notes.insert(fmt::format("{}: ignored the column{} {:.400}", source_.path,
                                       ignored.size() > 1 ? "s" : "",
                                       fmt::format("{}", fmt::join(ignored, ", "))));
    }
    if (heading_->is_own_format() && !heading_->has_column("parameters")) {
      output_.notes.insert(source_.path +
                           ": this CSV file has only the values that were swept; give "
                           "--ranks-per-node, or the JSON results, which have the scenario");
    }
  }

  Layout read_layout() const {
    const std::vector<std::string_view> per_node{"ppn", "ranks_per_node"};
    const int share = cell(per_node) ? integer(per_node) : source_.assumed.layout.ranks_per_node;
    if (!cell({"ranks"})) {
      const Count ranks = Count{integer({"nodes", "ranks"})} * share;
      return {static_cast<int>(std::clamp<Count>(ranks, 0, std::numeric_limits<int>::max())),
              share};
    }
    const int ranks = integer({"ranks"});
    if (!cell({"nodes"}) || ranks < 1 || share < 1) return {ranks, share};
    const int nodes = integer({"nodes"});
    const Layout layout{ranks, cell(per_node) ? share : (ranks - 1) / std::max(nodes, 1) + 1};
    if (layout.nodes() == nodes) return layout;
    throw InputError{fmt::format("{} ranks at {} a node fill {} nodes, not {}; correct the row",
                                 ranks, layout.ranks_per_node, layout.nodes(), nodes)};
  }

  /// In collsim's own CSV, `algorithm` may be a library that made its own choice.
  bool names_library() const {
    return heading_->is_own_format() && !cell({"parameters"}) &&
           libraries::identify_library(field({"algorithm"}));
  }

  std::optional<Selection> find_selection(Collective collective) const {
    const std::string name = lower_case(field({"algorithm"}));
    if (const int id = cell({"ompi_alg_id"}) ? integer({"ompi_alg_id"}) : 0; id != 0) {
      return find_library_algorithm(
          collective, [id](const PeerNames& peers) { return peers.open_mpi_id == id; });
    }
    if (name.empty() || name == "default" || name == "native" || names_library())
      return select_automatic(collective);
    if (lower_case(field({"library"})).contains("mpich")) {
      const auto found = find_library_algorithm(
          collective, [&name](const PeerNames& peers) { return peers.mpich == name; });
      if (found) return found;
    }
    const auto ours = algorithms_for(collective, CommunicatorKind::intra);
    if (!std::ranges::contains(ours, cut(name, '(').first, &Algorithm::name)) return std::nullopt;
    Selection selection = parse_selection(collective, CommunicatorKind::intra, name);
    if (heading_->is_own_format()) read_parameters(selection);
    return selection;
  }

  /// collsim's CSV has a column for each swept parameter, and all of them in `parameters`.
  void read_parameters(Selection& selection) const {
    for (const Parameter& parameter : selection.algorithm->parameters) {
      const std::string column = fmt::format("algorithm_{}", parameter.name);
      if (const auto swept = cell({column})) selection.set_text(parameter.name, swept->text);
    }
    for (const std::string_view assignment : split(field({"parameters"}), ' ')) {
      const auto [key, value] = cut(assignment, '=');
      selection.set_text(key, value);
    }
  }

  /// collsim's CSV does not say what a variant changed, so each may have its own platform.
  std::string identify_platform() const {
    std::string identity;
    for (const auto [column, text] : std::views::zip(heading_->columns, fields_)) {
      if (column.starts_with("platform") || column == "variant") identity += text + '\n';
    }
    return identity;
  }

  void check_is_usable() const {
    if (heading_->is_own_format()) {
      if (!cell({"time_s"})) throw UnusableTiming{"the point has no time"};
      require_no_conditions(field({"conditions"}));
      if (field({"backend"}) != "mpi") source_.require_first_platform(identify_platform());
    }
    if (const std::string mode = lower_case(field({"mode"})); !mode.empty() && mode != "blocking")
      throw UnusableTiming{
          fmt::format(R"(the mode is "{}", and calibration models blocking calls)", mode)};
    if (lower_case(field({"validation"})).starts_with("fail"))
      throw UnusableTiming{
          "validation failed; collsim audit searches an MPI library for wrong results"};
  }

  Measurement read_row(Measurement row) {
    check_is_usable();
    const std::string name = parse({"collective", "benchmark"}, lower_case);
    row.layout = read_layout();
    row.library = lower_case(field({names_library() ? "algorithm" : "library"}));
    row.is_library_version = !equal_ignoring_case(field({"impl"}), "p2p");
    if (name != "barrier" && name != "mpi_barrier") row.size = size();
    if (name == "bw" || name == "mbw_mr") {
      row.pattern = Pattern::stream;
      row.time = compute_stream_interval(row.size, row.layout, real({"mb_per_s"}));
      return row;
    }
    const auto time = cell(time_columns_);
    if (!time)
      throw InputError{
          "it needs a time, in a column such as median_us or time_s; add one, or remove it"};
    row.time = Seconds{real({time->column}) * get_time_unit(time->column)};
    row.follows_barrier = time->column.starts_with("max_rank") || field({"backend"}) == "mpi" ||
                          (cell({"library"}) && !time->column.starts_with("avg"));
    if (name == "latency" || name == "multi_lat" || name == "pingpong") {
      row.pattern = Pattern::ping_pong;
    } else if (const auto chosen = find_selection(parse_collective(name))) {
      row.selection = *chosen;
    } else {
      throw UnusableTiming{
          fmt::format(R"(collsim has no match for the {} "{}")", name, field({"algorithm"}))};
    }
    return row;
  }

  Source& source_;
  Measurements& output_;
  const std::vector<std::string_view> time_columns_{std::from_range, get_time_columns()};
  std::optional<CsvHeading> heading_;
  DecimalReader decimals_;
  std::vector<std::string> fields_;
  std::string system_;
};

}  // namespace

bool is_csv(const Source& source) {
  bool has_heading = false;
  source.for_each_line([&has_heading](const std::string& line, std::size_t /*number*/) {
    has_heading = has_heading || CsvHeading::parse(line).has_value();
  });
  return has_heading;
}

void read_csv(Source& source) {
  CsvReader reader{source};
  source.for_each_line(
      [&reader](const std::string& line, std::size_t number) { reader.read(line, number); });
}

}  // namespace collsim::calibration
