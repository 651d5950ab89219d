#include "collsim/support/json/write_json.hpp"

#include <utility>

#include <nlohmann/json.hpp>

namespace collsim {

std::string dump_json(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

JsonLines::JsonLines(const Json& members, std::string_view array_key) : text_{"{\n"} {
  for (const auto& member : members.items())
    text_ += "  " + dump_json(member.key()) + ": " + dump_json(member.value()) + ",\n";
  text_ += "  " + dump_json(array_key) + ": [";
}

void JsonLines::append(std::string_view elements) {
  (text_ += std::exchange(is_empty_, false) ? "\n    " : ",\n    ") += elements;
}

std::string JsonLines::finish() { return std::move(text_ += "\n  ]\n}\n"); }

}  // namespace collsim
