#pragma once

#include <string>
#include <string_view>

#include "collsim/support/units.hpp"

// Quantities as people write them. A space may stand before the unit, and letter case matters only
// where it tells bits from bytes. The parsers throw an InputError that says what to write.
namespace collsim {

/// Such as `8`, `8B`, `1.5 KiB` or `1MB`, which is 10^6 bytes.
Bytes parse_size(std::string_view text);
/// Such as `500ns` or `1.5 us`. A bare number is in seconds.
Seconds parse_time(std::string_view text);
/// Such as `100Gbps`, `100 Gb/s` or `12.5GB/s`.
BytesPerSecond parse_rate(std::string_view text);
/// Such as `0.05` or `5%`.
double parse_fraction(std::string_view text);

/// Exact, in the largest unit that divides it: `64 KiB`, `1 MB`, `1001 B`.
std::string format_size(Bytes size);
/// To four digits: `24.01 us`.
std::string format_time(Seconds time);
/// To three digits, in bytes: `12.5 GB/s`.
std::string format_rate(BytesPerSecond rate);

}  // namespace collsim
