#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collsim/core/group.hpp"
#include "collsim/support/units.hpp"

namespace collsim {

/// What each endpoint of a call did, and when.
struct Trace {
  enum class Activity : std::uint8_t { wait, work, send, receive, reduce, copy };

  /// The spans of one endpoint do not overlap.
  struct Span {
    EndpointId endpoint;
    Activity activity;
    Seconds begin;
    Seconds end;
    Bytes size;
    EndpointId peer = 0;
    std::string label;  ///< If set, it is shown in place of the activity.
  };
  struct Arrow {
    EndpointId from;
    EndpointId to;
    Seconds posted;
    Seconds delivered;
    Bytes size;
  };

  std::vector<std::string> endpoints;  ///< Their names.
  std::vector<Span> spans;
  std::vector<Arrow> arrows;
  bool is_cut_short = false;
};

}  // namespace collsim
