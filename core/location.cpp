#include "collsim/core/location.hpp"

#include <fmt/core.h>

namespace collsim {

std::string to_string(Location where) {
  if (!where.is_known()) return {};
  if ((where.bits_ & Location::site_flag) != 0)
    return std::bit_cast<const SourceSite*>(where.bits_ & ~Location::site_flag)->to_text();
  const auto source = std::bit_cast<std::source_location>(where.bits_);
  return fmt::format("{}:{}", source.file_name(), source.line());
}

}  // namespace collsim
