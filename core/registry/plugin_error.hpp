#pragma once

#include <string>

namespace collsim {

/// For an initialiser of a plug-in, which cannot throw: makes `load_plugin` fail with `message`.
void report_plugin_error(std::string message);

}  // namespace collsim
