#pragma once

#include "collsim/workloads/line_reader.hpp"

// What both counting a trace's ranks and reading it must parse.
namespace collsim::workloads {

struct CollsimTraceHeader {
  Rank rank = 0;
  int rank_count = 0;
};

CollsimTraceHeader read_collsim_header(LineReader& reader);

/// Moves to the next GOAL statement, past any comments. False at the end of the file.
bool read_goal_statement(LineReader& reader);
/// Returns the rank count.
int read_goal_header(LineReader& reader);

}  // namespace collsim::workloads
