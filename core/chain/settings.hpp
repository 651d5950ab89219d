#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collsim/support/units.hpp"

namespace collsim {

/// One link of a chain as the user wrote it: a name, and settings as text.
struct LinkText {
  struct Setting {
    std::string name;
    std::string value;
  };

  std::string name;
  std::vector<Setting> settings;
};

/// Reads a link's settings, and remembers which were asked for. Bad values throw InputError.
class Settings {
 public:
  explicit Settings(const LinkText& link) : link_{link} {}

  int number(std::string_view name, int fallback, int minimum = 0);
  Bytes size(std::string_view name, Bytes fallback);
  Seconds time(std::string_view name, Seconds fallback);
  bool flag(std::string_view name, bool fallback);
  /// The position of the value among `choices`. The first is the default.
  std::size_t choice(std::string_view name, std::span<const std::string_view> choices);
  /// Empty if it is not set.
  std::string_view text(std::string_view name);

  /// Throws an InputError if a setting was never asked for.
  void refuse_unknown() const;

 private:
  template <class Value, class Parser>
  Value read(std::string_view name, Value fallback, Parser parse);

  const LinkText& link_;
  std::vector<std::string_view> known_;
};

}  // namespace collsim
