#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace collsim {

/// What a program frees while its request is pending, as MPI allows.
enum class FreedObject : std::uint8_t { none, types, op, communicator };

inline constexpr auto freed_object_names =
    std::to_array<std::string_view>({"none", "types", "op", "communicator"});

/// Ways of calling an MPI library that do not change the result of a collective.
struct NativeOptions {
  FreedObject freed_early = FreedObject::none;
  bool uses_large_counts = false;  ///< Whether it calls the function whose name ends in `_c`.

  bool operator==(const NativeOptions&) const = default;
};

}  // namespace collsim
