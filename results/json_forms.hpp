#pragma once

// How values travel as JSON between our own processes. It is slow to compile, so include it in few
// source files and in no header.

#include <limits>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "collsim/results/finding.hpp"

namespace nlohmann {

// JSON has no infinity, which is the rate of work that costs nothing.
template <class Unit, class Number>
struct adl_serializer<collsim::Quantity<Unit, Number>> {
  static void to_json(json& out, collsim::Quantity<Unit, Number> in) { out = in.value; }
  static void from_json(const json& in, collsim::Quantity<Unit, Number>& out) {
    out.value = in.is_null() ? std::numeric_limits<Number>::infinity() : in.get<Number>();
  }
};

template <class Value>
struct adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& in) {
    if (in) out = *in;
  }
  static void from_json(const json& in, std::optional<Value>& out) {
    if (!in.is_null()) out = in.get<Value>();
  }
};

}  // namespace nlohmann

namespace collsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, kind, message, rank, element, expected, actual, source)

/// On one line, whatever bytes its texts hold.
inline std::string json_line(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace collsim
