#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace collsim::scenarios {

struct HostEntry {
  std::string name;  ///< A name, a number, or a range such as `0..15`.
  std::optional<int> slots;
};

/// Parses a line of a host file of Open MPI, MPICH, smpirun, Slurm, PBS, LSF or Grid Engine.
/// Throws InputError.
std::vector<HostEntry> parse_host_line(std::string_view line);

}  // namespace collsim::scenarios
