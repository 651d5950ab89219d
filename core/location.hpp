#pragma once

#include <bit>
#include <cstdint>
#include <source_location>
#include <string>

namespace collsim {

/// A position in an imported algorithm, such as a C call or a schedule's step.
/// It must last as long as the process.
class SourceSite {
 public:
  virtual ~SourceSite() = default;
  virtual std::string to_text() const = 0;
};

/// The line of an algorithm that took a step. A default one is unknown.
/// Every transfer carries one, so it is a single word: a SourceSite's address has its low bit set.
class Location {
 public:
  Location() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it stands wherever a source_location does.
  Location(std::source_location source) : bits_{std::bit_cast<std::uintptr_t>(source)} {}
  // NOLINTNEXTLINE(google-explicit-constructor)
  Location(const SourceSite& site) : bits_{std::bit_cast<std::uintptr_t>(&site) | site_flag} {}

  static Location current(std::source_location caller = std::source_location::current()) {
    return caller;
  }

  bool is_known() const { return bits_ != 0; }
  bool operator==(const Location&) const = default;

  friend std::string to_string(Location where);

 private:
  static constexpr std::uintptr_t site_flag = 1;

  std::uintptr_t bits_ = 0;
};

/// `file:line`, or nothing if it is unknown.
std::string to_string(Location where);

}  // namespace collsim
