#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace collsim {

/// Expands a Slurm hostlist expression, such as `login,rack[1-2]n[01-04,09]`, into its names.
/// Throws an InputError if `text` is malformed or has more than `max_count` names.
std::vector<std::string> expand_hostlist(std::string_view text, std::size_t max_count);

}  // namespace collsim
