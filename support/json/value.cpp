#include "collsim/support/json/value.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim {
namespace {

const Json* value_at(const Json& object, std::string_view key) {
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    if (equal_ignoring_case(name, key)) return &value;
  }
  return nullptr;
}

}  // namespace

bool is_remark(std::string_view key) {
  return equal_ignoring_case(key, "comment") || key == "$schema";
}

std::span<const Value::Layer> Value::objects() const {
  return {layers_.begin(), std::ranges::find_if_not(layers_, &Json::is_object, &Layer::json)};
}

Value Value::child(const Json& json, const Layer& parent) {
  Value value;
  value.layers_.push_back({&json, parent.document});
  return value;
}

Value Value::over(const Value& base) const {
  Value patched = base;
  patched.layers_.insert(patched.layers_.begin(), objects().begin(), objects().end());
  return patched;
}

std::optional<Value> Value::beneath() const {
  if (objects().size() == layers_.size()) return std::nullopt;
  const Layer& layer = layers_[objects().size()];
  return child(*layer.json, layer);
}

bool Value::is_null() const { return top().is_null(); }
bool Value::is_object() const { return top().is_object(); }
bool Value::is_list() const { return top().is_array(); }
bool Value::is_text() const { return top().is_string(); }
bool Value::is_number() const { return top().is_number(); }

std::optional<Value> Value::find(std::string_view key) const {
  Value found;
  for (const Layer& layer : objects()) {
    const Json* json = value_at(*layer.json, key);
    if (json == nullptr) continue;
    if (json->is_null()) break;
    found.layers_.push_back({json, layer.document});
  }
  return found.layers_.empty() ? std::nullopt : std::optional{std::move(found)};
}

Value Value::at(std::string_view key, std::string_view example) const {
  if (auto found = find(key)) return *std::move(found);
  fail_for_lack_of(key, example);
}

void Value::fail_for_lack_of(std::string_view key, std::string_view example) const {
  fail(fmt::format(R"("{0}" is missing; add one such as "{0}": {1})", key, example));
}

bool Value::is_set_later(std::string_view key, std::string_view other) const {
  for (const Layer& layer : objects()) {
    if (value_at(*layer.json, other) != nullptr) return false;
    if (value_at(*layer.json, key) != nullptr) return true;
  }
  return false;
}

void Value::allow_keys(std::span<const std::string_view> known) const {
  if (!is_object()) fail_as_not("an object in { }");
  for (const Layer& layer : objects()) {
    for (const auto& [key, json] : layer.json->get_ref<const Json::object_t&>()) {
      const auto matches = [&](std::string_view name) { return equal_ignoring_case(name, key); };
      if (value_at(*layer.json, key) != &json) {
        child(json, layer).fail("the key appears twice, in different letter case; keep one");
      }
      if (is_remark(key) || std::ranges::any_of(known, matches)) continue;
      child(json, layer).fail("unknown key; " + suggest(key, known));
    }
  }
}

std::size_t Value::member_count() const {
  if (!is_object()) fail_as_not("an object in { }");
  return top().size();
}

std::pair<std::string, Value> Value::member(std::size_t position) const {
  const auto& [key, json] = top().get_ref<const Json::object_t&>().data()[position];
  return {key, child(json, layers_.front())};
}

std::size_t Value::length() const {
  if (!is_list()) fail_as_not("a list in [ ]");
  return top().size();
}

Value Value::operator[](std::size_t position) const {
  return child(top()[position], layers_.front());
}

std::string Value::text() const {
  if (!is_text()) fail_as_not("text in quotes");
  return std::string{trim(top().get_ref<const std::string&>())};
}

std::string Value::scalar(std::string_view expected) const {
  if (is_number()) return json();
  if (!is_text()) fail_as_not(expected);
  return text();
}

bool Value::flag() const {
  if (top().is_boolean()) return top().get<bool>();
  if (is_text() && equal_ignoring_case(text(), "true")) return true;
  if (is_text() && equal_ignoring_case(text(), "false")) return false;
  fail_as_not("true or false");
}

Count Value::count() const {
  constexpr double exact_up_to = 0x1p53;
  if (is_number()) {
    const auto number = top().get<double>();
    if (number == std::trunc(number) && std::abs(number) < exact_up_to) {
      return static_cast<Count>(number);
    }
  }
  return blame([&] { return parse_count(scalar("a whole number")); });
}

int Value::integer() const {
  const Count number = count();
  if (!std::in_range<int>(number)) fail(fmt::format("{} is too large", number));
  return static_cast<int>(number);
}

double Value::fraction() const {
  return blame([&] { return parse_fraction(scalar("a number")); });
}

Bytes Value::size() const {
  return blame([&] { return parse_size(scalar("a size such as \"64KiB\"")); });
}

Seconds Value::time() const {
  if (is_number() && top().get<double>() >= 0) return Seconds{top().get<double>()};
  return blame([&] { return parse_time(scalar("a time such as \"500ns\"")); });
}

BytesPerSecond Value::rate() const {
  return blame([&] { return parse_rate(scalar("a rate such as \"100Gbps\"")); });
}

std::size_t Value::choice(std::string_view what, std::span<const std::string_view> known) const {
  return blame([&] { return index_of_name(what, text(), known); });
}

std::string Value::path() const {
  return std::filesystem::path{layers_.front().document->path()}.parent_path() / text();
}

std::string Value::json() const { return top().dump(); }

void Value::fail(std::string_view problem) const {
  const Document& document = *layers_.front().document;
  const std::string pointer = document.pointer_to(top());
  throw LocatedError{fmt::format("{}: {:.200}{}{:.2000}", document.path(), pointer,
                                 pointer.empty() ? "" : ": ", problem)};
}

void Value::fail_as_not(std::string_view expected) const {
  fail(fmt::format("expected {}, not {:.60}", expected,
                   is_list()     ? "a list"
                   : is_object() ? "an object"
                                 : json()));
}

}  // namespace collsim
