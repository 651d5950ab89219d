#pragma once

#include <optional>
#include <string>

namespace collsim::scenarios {

/// The flops per second of the hosts in a SimGrid XML platform, if all have the same. Nothing for
/// text that SimGrid would refuse.
std::optional<double> read_host_speed(const std::string& xml_text);

}  // namespace collsim::scenarios
