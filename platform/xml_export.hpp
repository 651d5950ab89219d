#pragma once

#include <optional>
#include <string>

#include "collsim/platform/description.hpp"

namespace collsim::platform {

/// A SimGrid platform file with the same host names and the same routes between hosts.
/// Nothing if a <cluster> element cannot express the network: for slow links and hosts, background
/// streams, protocol costs, several adapters, a limit on a node's memory, or what is an XML file
/// already. Within a node, each message has all of `inner.bandwidth`.
std::optional<std::string> to_simgrid_xml(const Description& description);

}  // namespace collsim::platform
