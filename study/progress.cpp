#include "collsim/study/progress.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "collsim/support/descriptor.hpp"

namespace collsim::study {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";
constexpr Seconds terminal_interval{0.2};
constexpr Seconds longest_log_interval{60};

}  // namespace

std::string rough_duration(Seconds time) {
  if (time.value < 100) return fmt::format("{:.0f} s", std::ceil(time.value));
  if (time.value < 6000) return fmt::format("{:.0f} min", time.value / 60);
  return fmt::format("{:.1f} h", time.value / 3600);
}

Progress::Progress(std::string unit)
    : unit_{std::move(unit)}, on_terminal_{isatty(STDERR_FILENO) != 0} {
  next_report_ = Seconds{on_terminal_ ? 1.0 : 3.0};
}

Seconds Progress::elapsed() const {
  return Seconds{std::chrono::duration<double>{std::chrono::steady_clock::now() - start_}.count()};
}

void Progress::update(Count done, Count total) {
  update(done, total, static_cast<double>(done) / static_cast<double>(std::max<Count>(total, 1)));
}

void Progress::update(Count done, Count total, double fraction) {
  const Seconds now = elapsed();
  if (now < next_report_) return;
  next_report_ = now + (on_terminal_ ? terminal_interval : std::min(now, longest_log_interval));

  std::string line = fmt::format("{} of {} {} after {}", done, total, unit_, rough_duration(now));
  if (fraction > 0 && fraction < 1) {
    line += fmt::format(", about {} to go", rough_duration(now * (1 / fraction - 1)));
  }
  write_all(STDERR_FILENO, on_terminal_ ? std::string{erase_line} + line : line + '\n');
  is_showing_ = on_terminal_;
}

void Progress::say(std::string_view message) {
  clear();
  write_all(STDERR_FILENO, std::string{message} + '\n');
}

void Progress::clear() {
  if (std::exchange(is_showing_, false)) write_all(STDERR_FILENO, erase_line);
}

}  // namespace collsim::study
