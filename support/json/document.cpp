#include "collsim/support/json/document.hpp"

#include <nlohmann/json.hpp>

#include "collsim/support/json/parse_json.hpp"

namespace collsim {
namespace {

bool find_path(const Json& from, const Json& expected, std::string& pointer) {
  if (&from == &expected) return true;
  if (!from.is_structured()) return false;
  for (const auto& item : from.items()) {
    if (!find_path(item.value(), expected, pointer)) continue;
    pointer.insert(0, '/' + item.key());
    return true;
  }
  return false;
}

}  // namespace

Document::Document(std::string path, std::string text)
    : path_{std::move(path)},
      text_{std::move(text)},
      root_{std::make_unique<const Json>(parse_json(path_, text_))} {}

Document::~Document() = default;

std::string Document::pointer_to(const Json& value) const {
  std::string pointer;
  find_path(*root_, value, pointer);
  return pointer;
}

}  // namespace collsim
