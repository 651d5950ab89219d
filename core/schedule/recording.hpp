#pragma once

#include <optional>
#include <vector>

#include "collsim/core/schedule/schedule.hpp"

namespace collsim {

/// A delivered message of a recorded schedule.
struct RecordedMessage {
  EndpointId sender = 0;
  EndpointId receiver = 0;
  StepId send;
  StepId receive;
  /// The length of the longest chain of messages that had to end before it could start.
  Count round = 0;
};

/// The steps that an algorithm took in one call, with a thread for each branch.
struct Recording {
  Schedule schedule;
  std::vector<RecordedMessage> messages;
  /// They are recorded as empty transfers, so the schedule cannot stand for the algorithm.
  bool has_control_messages = false;
  std::optional<Fault> fault;  ///< What ended the call early, if anything did.
};

}  // namespace collsim
