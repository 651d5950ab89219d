#pragma once

#include <map>
#include <string>

#include "collsim/results/results.hpp"
#include "collsim/results/trace.hpp"

namespace collsim::reports {

/// A point's part of a timeline: a process, with a track for each endpoint.
std::string trace_events(const Row& row, const Trace& trace);

/// A file for Perfetto, in Chrome's trace format, from the parts of points by their index.
std::string timeline_json(const std::map<std::size_t, std::string>& parts);

}  // namespace collsim::reports
