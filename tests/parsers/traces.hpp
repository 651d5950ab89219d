#pragma once

#include <string>
#include <vector>

#include "parsers/parsers.hpp"

namespace collsim::testing {

/// Writes a temporary file, and returns its path.
using FileSaver = std::string (*)(const std::string& text, const char* name);

/// The readers of workload traces. Each also replays what it has read.
std::vector<Parser> list_trace_parsers(FileSaver save_file);

}  // namespace collsim::testing
