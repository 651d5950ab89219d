#pragma once

#include <array>
#include <stacktrace>
#include <string>

namespace collsim {

/// The innermost frames of a stack. It owns no memory, so a signal handler can fill one, and the
/// process that forked this one can describe it.
class Backtrace {
 public:
  void capture();

  /// Whether any frame is in an exported function of this name.
  bool contains_function(std::string_view name) const;
  /// The frames in plug-ins, or else in built-in algorithms, on one line. Empty if there are none.
  std::string describe_user_frames() const;
  /// `file:line` of the innermost such frame, if it was compiled with debug information.
  std::string find_user_source() const;

 private:
  static constexpr int max_depth = 48;

  std::array<std::stacktrace_entry, max_depth> frames_;
  std::size_t frame_count_ = 0;
};

/// Has a fatal signal, SIGXCPU included, fill `backtrace` before it ends the process.
void capture_backtrace_on_fatal_signal(Backtrace& backtrace);

}  // namespace collsim
