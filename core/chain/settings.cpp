#include "collsim/core/chain/settings.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim {

std::string_view Settings::text(std::string_view name) {
  if (!std::ranges::contains(known_, name)) known_.push_back(name);
  const auto found = std::ranges::find(link_.settings, name, &LinkText::Setting::name);
  return found == link_.settings.end() ? std::string_view{} : found->value;
}

template <class Value, class Parser>
Value Settings::read(std::string_view name, Value fallback, Parser parse) {
  const std::string_view value = text(name);
  try {
    return value.empty() ? fallback : parse(value);
  } catch (const InputError& error) {
    throw InputError{fmt::format("the {} of {}: {}", name, link_.name, error.what())};
  }
}

int Settings::number(std::string_view name, int fallback, int minimum) {
  return read(name, fallback, [minimum](std::string_view value) {
    const int number = parse_int(value);
    if (number < minimum) throw InputError{fmt::format("it must be at least {}", minimum)};
    return number;
  });
}

Bytes Settings::size(std::string_view name, Bytes fallback) {
  return read(name, fallback, parse_size);
}

Seconds Settings::time(std::string_view name, Seconds fallback) {
  return read(name, fallback, parse_time);
}

bool Settings::flag(std::string_view name, bool fallback) {
  return read(name, fallback, parse_flag);
}

std::size_t Settings::choice(std::string_view name, std::span<const std::string_view> choices) {
  return read(name, std::size_t{0}, [choices](std::string_view value) {
    return index_of_name("choice", value, choices);
  });
}

void Settings::refuse_unknown() const {
  for (const auto& [name, value] : link_.settings) {
    if (!std::ranges::contains(known_, name)) {
      throw InputError{
          fmt::format("{} has no setting \"{}\"; {}", link_.name, name, suggest(name, known_))};
    }
    if (value.empty() || std::ranges::count(link_.settings, name, &LinkText::Setting::name) > 1) {
      throw InputError{fmt::format("give the {} of {} one value", name, link_.name)};
    }
  }
}

}  // namespace collsim
