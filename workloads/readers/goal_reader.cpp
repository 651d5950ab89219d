#include <map>

#include <fmt/core.h>

#include "collsim/workloads/graph/dependency_graph.hpp"
#include "collsim/workloads/graph/index_table.hpp"
#include "collsim/workloads/readers/goal_line.hpp"
#include "collsim/workloads/readers/readers.hpp"
#include "collsim/workloads/trace_headers.hpp"

namespace collsim::workloads {
namespace {

class GoalParser {
 public:
  GoalParser(const std::string& path, DependencyGraphs& graphs)
      : reader_{path, LineReader::large_chunk_size},
        rank_count_{read_goal_header(reader_)},
        graphs_{graphs} {}

  /// The number of each rank's graph.
  std::map<Rank, std::size_t> parse_blocks() {
    std::map<Rank, std::size_t> graph_numbers;
    while (read_goal_statement(reader_)) {
      const Rank rank = parse_block_start();
      if (graph_numbers.contains(rank))
        reader_.fail(fmt::format("rank {} has a second block", rank));
      parse_block(rank);
      graph_numbers.emplace(rank, graphs_.finish_graph());
    }
    for (Rank rank = 0; rank < rank_count_; ++rank) {
      if (graph_numbers.contains(rank)) continue;
      reader_.fail(
          fmt::format("the file ends without a block for rank {} of {}; it may be truncated", rank,
                      rank_count_));
    }
    return graph_numbers;
  }

 private:
  static constexpr std::int64_t max_tag = std::numeric_limits<std::uint32_t>::max();

  void expect_word(std::string_view expected) {
    const std::string_view word = reader_.read_word(expected);
    if (word != expected) reader_.fail_for_word(word, fmt::format("\"{}\"", expected));
  }

  Rank parse_block_start() {
    expect_word("rank");
    std::string_view word = reader_.read_word("a rank");
    if (word.ends_with('{')) {
      word.remove_suffix(1);
    } else {
      expect_word("{");
    }
    return static_cast<Rank>(reader_.parse_integer(word, "a rank", 0, rank_count_ - 1));
  }

  void parse_block(Rank rank) {
    labels_ = {};
    // A statement may follow the opening brace.
    for (bool has_statement = GoalLine{reader_}.has_token();; has_statement = false) {
      if (!has_statement && !read_goal_statement(reader_)) {
        reader_.fail(
            fmt::format("the file ends inside the block of rank {}; it is truncated", rank));
      }
      GoalLine line{reader_};
      const bool is_last = line.accept_character('}');
      if (!is_last) parse_statement(line);
      if (line.has_token()) line.fail_for_next_word("the end of the line");
      if (is_last) return;
    }
  }

  [[gnu::always_inline]] void parse_statement(GoalLine& line) {
    const GoalLine::Label label = line.read_label();
    if (line.accept_character(':')) {
      if (!labels_.add_index(label.key, graphs_.get_operation_count()))
        reader_.fail_for_word(label.text, "a label that is new in this block");
    } else if (const bool is_on_start = line.accept_word("irequires");
               is_on_start || line.accept_word("requires")) {
      const std::uint32_t successor = find_label(label);
      graphs_.add_dependency({find_label(line.read_label()), successor, is_on_start});
      return;
    } else {
      line.rewind_to(label);
    }
    parse_operation(line);
  }

  [[gnu::always_inline]] std::uint32_t find_label(const GoalLine::Label& label) {
    const std::optional<std::uint32_t> index = labels_.find_index(label.key);
    if (!index) reader_.fail_for_word(label.text, "a label that is defined above");
    return *index;
  }

  [[gnu::always_inline]] void parse_operation(GoalLine& line) {
    Operation operation{.position = reader_.get_line_number()};
    if (line.accept_word("calc")) {
      constexpr auto max_nanoseconds = static_cast<Count>(max_operation_duration.value * 1e9);
      operation.amount =
          static_cast<double>(line.read_integer("nanoseconds", 0, max_nanoseconds)) / 1e9;
    } else if (const bool is_send = line.accept_word("send"); is_send || line.accept_word("recv")) {
      parse_message(line, is_send, operation);
    } else {
      line.fail_for_next_word("send, recv, calc, or a label and requires");
    }
    while (line.has_token()) parse_option(line, operation);
    if (graphs_.get_operation_count() == DependencyGraphs::max_operation_count) {
      reader_.fail("a rank exceeds the limit of 2^30 operations");
    }
    graphs_.add_operation(operation);
  }

  [[gnu::always_inline]] void parse_message(GoalLine& line, bool is_send,
                                            Operation& operation) const {
    operation.kind = is_send ? OperationKind::send : OperationKind::receive;
    operation.amount = static_cast<double>(line.read_integer("a size", 0, max_operation_size, 'b'));
    is_send ? line.expect_word("to") : line.expect_word("from");
    operation.peer =
        static_cast<Rank>(line.read_integer("a rank", is_send ? 0 : any_source, rank_count_ - 1));
  }

  [[gnu::always_inline]] static void parse_option(GoalLine& line, Operation& operation) {
    constexpr int max_index = 255;
    if (line.accept_word("tag")) {
      const bool is_receive = operation.kind == OperationKind::receive;
      operation.tag = static_cast<std::int32_t>(
          line.read_integer("a tag", is_receive ? any_tag : 0, is_receive ? max_tag : max_tag - 1));
    } else if (line.accept_word("cpu")) {
      operation.stream = static_cast<std::uint8_t>(line.read_integer("a cpu", 0, max_index));
    } else if (line.accept_word("nic")) {
      operation.nic = static_cast<std::uint8_t>(line.read_integer("a nic", 0, max_index));
    } else {
      line.fail_for_next_word("tag, cpu or nic");
    }
  }

  LineReader reader_;
  int rank_count_;
  DependencyGraphs& graphs_;
  IndexTable labels_;
};

class GoalWorkload final : public Workload {
 public:
  explicit GoalWorkload(const TraceSource& trace)
      : Workload{count_trace_ranks(trace)},
        path_{trace.path},
        graph_numbers_{GoalParser{path_, graphs_}.parse_blocks()} {}

  std::unique_ptr<Program> open_program(Rank rank) override {
    return graphs_.open_program(graph_numbers_.at(rank));
  }
  std::string describe_position(Rank /*rank*/, std::uint32_t position) const override {
    return fmt::format("{}:{}", path_, position);
  }

 private:
  std::string path_;
  DependencyGraphs graphs_;
  std::map<Rank, std::size_t> graph_numbers_;
};

}  // namespace

std::unique_ptr<Workload> open_goal_trace(const TraceSource& trace) {
  return std::make_unique<GoalWorkload>(trace);
}

}  // namespace collsim::workloads
