#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace collsim {

/// The text of a user's JSON file. It may hold comments, and may not hold a key twice in one
/// object. Throws an InputError that gives `path`, and the line or the key at fault.
nlohmann::ordered_json parse_json(const std::string& path, std::string_view text);

}  // namespace collsim
