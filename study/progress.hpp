#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "collsim/support/units.hpp"

namespace collsim::study {

/// Tells standard error how long work is going. It is silent for the first second; then it keeps
/// one line up to date on a terminal, and elsewhere writes a line now and then.
class Progress {
 public:
  /// `unit` is a plural, such as "points".
  explicit Progress(std::string unit);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// Cheap enough to call for every item. The time left is judged by `done` against `total`.
  void update(Count done, Count total);
  /// As above, where items differ so much that `fraction` of the work is a better guide.
  void update(Count done, Count total, double fraction);

  /// Writes a line that stays.
  void say(std::string_view message);

  Seconds elapsed() const;

 private:
  void clear();

  std::string unit_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Seconds next_report_;
  bool on_terminal_;
  bool is_showing_ = false;
};

/// Such as `40 s`, `3 min` or `1.5 h`.
std::string rough_duration(Seconds time);

}  // namespace collsim::study
