#pragma once

#include <cstdint>

namespace collsim {

/// A well-spread hash of two numbers, the same on every machine. It serves as a random number that
/// any rank can draw for any position, in any order. The constants are SplitMix64's.
constexpr std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
  std::uint64_t bits = (first + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 32)) + second * 0xd1342543de82ef95;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace collsim
