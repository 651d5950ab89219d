#pragma once

#include <span>
#include <string>
#include <string_view>

#include "collsim/platform/key_error.hpp"
#include "collsim/support/units.hpp"

// Checks on the values of a description. Each throws a KeyError at `key`.
namespace collsim::platform {

void require(bool condition, const std::string& key, std::string_view problem);
void require_count(int count, const std::string& key);
/// Returns the product of `counts`, in a type that cannot overflow.
double require_counts(std::span<const int> counts, std::string_view key);
void require_size(double host_count, double cable_count, const std::string& key);
void require_rate(BytesPerSecond rate, const std::string& key);
void require_time(Seconds time, const std::string& key);

}  // namespace collsim::platform
