#pragma once

#include <string>
#include <vector>

#include "collsim/platform/description.hpp"

// What `collsim export` can tell smpirun about a platform, beyond its links, and what it cannot.
namespace collsim::platform {

/// SMPI's options ("name:value") under which a message up to `eager_limit` leaves at once.
std::vector<std::string> list_eager_options(std::optional<Bytes> eager_limit);

/// SMPI's options for a user's own program.
std::vector<std::string> list_export_options(const Description& description);

/// One line, "key: reason", for each part of the description that such a program does not meet.
std::vector<std::string> list_export_omissions(const Description& description);

}  // namespace collsim::platform
