#include "collsim/workloads/trace_headers.hpp"

#include "collsim/core/call/collective_spec.hpp"

namespace collsim::workloads {
namespace {

void expect_first_word(LineReader& reader, bool has_line, std::string_view expected) {
  if (!has_line) reader.fail("the file is empty or all comment; its lines must end in LF or CRLF");
  const std::string_view word = reader.read_word(expected);
  if (word != expected) reader.fail_for_word(word, expected);
}

void skip_block_comment(LineReader& reader) {
  reader.skip_characters(2);
  while (!reader.get_rest().contains("*/")) {
    if (!reader.read_line()) reader.fail("the file ends inside a comment");
  }
  reader.skip_characters(reader.get_rest().find("*/") + 2);
}

}  // namespace

CollsimTraceHeader read_collsim_header(LineReader& reader) {
  expect_first_word(reader, reader.read_line(), "collsim-trace");
  reader.read_integer("the format version", 1, 1);
  const Rank rank = reader.read_int("a rank", 0, max_ranks - 1);
  const int rank_count = reader.read_int("the rank count", rank + 1, max_ranks);
  reader.expect_line_end();
  return {rank, rank_count};
}

bool read_goal_statement(LineReader& reader) {
  while (reader.read_line()) {
    if (reader.get_rest().front() != '/') return true;
    while (reader.get_rest().starts_with("/*")) skip_block_comment(reader);
    if (reader.has_word() && !reader.get_rest().starts_with("//")) return true;
  }
  return false;
}

int read_goal_header(LineReader& reader) {
  expect_first_word(reader, read_goal_statement(reader), "num_ranks");
  return reader.read_int("the rank count", 1, max_ranks);
}

}  // namespace collsim::workloads
