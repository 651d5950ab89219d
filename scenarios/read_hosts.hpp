#pragma once

#include "collsim/platform/placement.hpp"
#include "collsim/support/json/files.hpp"
#include "collsim/support/json/value.hpp"

namespace collsim::scenarios {

/// What a platform calls its hosts: `host7`, or whatever its XML file does.
enum class HostNames { numbered, from_file };

struct HostContext {
  HostNames names = HostNames::numbered;
  /// Whether the scenario sets `ranks_per_node`, which then overrides a host file's slot counts.
  bool has_ranks_per_node = false;
};

/// Fills the placement's `hosts` and `names` from a list, or from the host file that `given` names.
/// A file's slot counts may set `ranks_per_node` too.
void read_hosts(const Value& given, Files& files, HostContext context,
                platform::Placement& placement);

}  // namespace collsim::scenarios
