#pragma once

#include <compare>
#include <cstdint>

namespace collsim {

/// A position in a group of processes.
using Rank = int;

/// A number of elements. Never narrower than 64 bits: counts times ranks overflow 32.
using Count = std::int64_t;

/// A number that carries its unit in its type.
template <class Unit, class Number>
struct Quantity {
  Number value{};

  constexpr Quantity() = default;
  constexpr explicit Quantity(Number amount) : value{amount} {}

  constexpr auto operator<=>(const Quantity&) const = default;
  constexpr Quantity operator+(Quantity other) const { return Quantity{value + other.value}; }
  constexpr Quantity operator-(Quantity other) const { return Quantity{value - other.value}; }
  constexpr Quantity operator*(Number factor) const { return Quantity{value * factor}; }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
};

using Bytes = Quantity<struct ByteUnit, std::int64_t>;
using Seconds = Quantity<struct SecondUnit, double>;
using BytesPerSecond = Quantity<struct BytePerSecondUnit, double>;

constexpr Seconds operator/(Bytes size, BytesPerSecond rate) {
  return Seconds{static_cast<double>(size.value) / rate.value};
}

constexpr Bytes kibibytes(std::int64_t count) { return Bytes{count << 10}; }
constexpr Bytes mebibytes(std::int64_t count) { return Bytes{count << 20}; }
constexpr Bytes gibibytes(std::int64_t count) { return Bytes{count << 30}; }

}  // namespace collsim
