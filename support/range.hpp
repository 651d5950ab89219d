#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "collsim/support/units.hpp"

namespace collsim {

/// The most points that a study may have.
inline constexpr std::size_t max_points = 200'000;

enum class NumberKind : std::uint8_t { count, size };

inline bool is_range(std::string_view text) { return text.contains(".."); }

/// The numbers of `1..33`, `2..1024 x2`, `8B..64MiB` or `1KiB..8KiB +1KiB`. Without a step, counts
/// go up by one and sizes double. Throws InputError.
std::vector<Count> expand_range(std::string_view text, NumberKind kind,
                                std::size_t max_values = max_points);

}  // namespace collsim
