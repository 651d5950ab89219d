#pragma once

#include <string>
#include <string_view>

#include "collsim/support/json/document.hpp"

namespace collsim {

/// On one line. Bytes that are not valid UTF-8 become U+FFFD.
std::string dump_json(const Json& json);

/// Serialises an object whose last member is a long array, with a line for each member and each
/// element. Elements are appended as text, so the whole array is never held as a JSON tree.
class JsonLines {
 public:
  JsonLines(const Json& members, std::string_view array_key);

  /// `elements` is one serialised value, or several with commas between them.
  void append(std::string_view elements);
  std::string finish();

 private:
  std::string text_;
  bool is_empty_ = true;
};

}  // namespace collsim
