#include "collsim/support/json/parse_json.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t deepest_nesting = 32;
constexpr std::size_t max_keys = 2000;

/// The likely fix, from the text up to the character at which the parser stopped.
std::string_view advice_for(std::string_view read, std::string_view cause) {
  const std::string_view before = trim(read.substr(0, read.size() - 1));
  if (cause.contains("UTF-8") || read.ends_with('\0')) {
    return "; save the file as UTF-8";
  }
  if (cause.contains("end of input;")) return "; is a bracket missing?";
  if (before.ends_with(',') && (read.ends_with(']') || read.ends_with('}'))) {
    return "; remove the comma before it";
  }
  if (cause.contains("after backslash")) return "; write paths with /";
  if (read.ends_with('`')) return "; remove the Markdown fence";
  if (read.ends_with('#')) return "; comments start with //";
  if (cause.contains("invalid literal")) {
    return "; text, and a number with a unit, go in straight double quotes";
  }
  if (cause.contains("unexpected string")) return "; is a comma missing?";
  return "";
}

/// Finds what the tree builder would let through or choke on, and says where it is.
class Screening final : public nlohmann::json_sax<Json> {
 public:
  Screening(const std::string& path, std::string_view text) : path_{path}, text_{text} {}

  bool null() override { return count_value(); }
  bool boolean(bool /*value*/) override { return count_value(); }
  bool number_integer(number_integer_t /*value*/) override { return count_value(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count_value(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override {
    return count_value();
  }
  bool string(string_t& /*value*/) override { return count_value(); }
  bool binary(binary_t& /*value*/) override { return count_value(); }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    Level& level = levels_.back();
    level.key = name;
    if (!level.keys.insert(name).second) refuse("the key appears twice; keep one");
    if (level.keys.size() > max_keys) refuse(fmt::format("more than {} keys", max_keys));
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::detail::exception& error) override {
    const std::string_view read = text_.substr(0, std::max<std::size_t>(position, 1));
    const std::string_view message = error.what();
    const std::size_t dash = message.find(" - ");
    const std::string_view cause =
        dash == std::string_view::npos ? cut(message, ' ').second : message.substr(dash + 3);
    throw InputError{
        fmt::format("{}: line {}, column {}: not valid JSON: {:.200}{}", path_,
                    std::ranges::count(read, '\n') + 1, read.size() - (read.rfind('\n') + 1),
                    cause.substr(0, cause.find("; last read")), advice_for(read, cause))};
  }

 private:
  struct Level {
    std::set<std::string> keys;
    std::string key;
    std::size_t values = 0;
  };

  bool count_value() {
    if (!levels_.empty()) ++levels_.back().values;
    return true;
  }

  bool enter() {
    if (levels_.size() == deepest_nesting) {
      refuse(fmt::format("nested deeper than the limit of {}", deepest_nesting));
    }
    levels_.emplace_back();
    return true;
  }

  bool leave() {
    levels_.pop_back();
    return count_value();
  }

  [[noreturn]] void refuse(std::string_view problem) const {
    std::string pointer;
    for (const Level& level : levels_) {
      pointer += '/' + (level.keys.empty() ? std::to_string(level.values) : level.key);
    }
    throw InputError{fmt::format("{}: {:.200}: {}", path_, pointer, problem)};
  }

  const std::string& path_;
  std::string_view text_;
  std::vector<Level> levels_;
};

}  // namespace

Json parse_json(const std::string& path, std::string_view text) {
  if (trim(text).empty()) throw InputError{fmt::format("{}: the file is empty", path)};
  constexpr bool strict = true;
  constexpr bool with_comments = true;
  Screening screening{path, text};
  Json::sax_parse(text, &screening, Json::input_format_t::json, strict, with_comments);
  return Json::parse(text, nullptr, strict, with_comments);
}

}  // namespace collsim
