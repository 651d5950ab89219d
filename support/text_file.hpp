#pragma once

#include <string>

#include "collsim/support/units.hpp"

namespace collsim {

/// A user's file as UTF-8, with no byte-order mark and with lines that end in a line feed. It may
/// be saved as UTF-16 with such a mark. Throws an InputError that names the file if it cannot be
/// read, is not text, or is larger than `limit`. The path `-` is standard input.
std::string read_text_file(const std::string& path, Bytes limit = mebibytes(64));

}  // namespace collsim
