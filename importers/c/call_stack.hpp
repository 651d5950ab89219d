#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "collsim/core/fault.hpp"
#include "collsim/importers/c/prefetch.hpp"

namespace collsim::importers {

/// Where the algorithm's code is executing, as its instrumentation reports it. All addresses are
/// return addresses. They become file names and lines only when a finding is printed.
class CallStack {
 public:
  void on_function_entry(const void* caller) {
    if (++depth_ < frames_.size()) frames_[depth_] = {caller};
  }
  void on_function_exit(const void* address) {
    if (depth_ == 1) return_block_ = frames_[1].previous_block;
    last_exit_ = address;
    --depth_;
  }
  void on_basic_block(const void* address) {
    // GCC reports one more block just after a function's exit, which is not the caller's.
    constexpr std::uintptr_t epilogue_size = 16;
    const auto distance =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(last_exit_);
    if (depth_ != 1 || distance < epilogue_size) return;
    frames_[1].previous_block = std::exchange(frames_[1].block, address);
  }
  /// `address` is in the code that has called the runtime.
  void on_runtime_call(const void* address) { current_address_ = address; }
  /// Has `get_location` return `where`, while the runtime finishes a step that was started there.
  void override_location(std::optional<Location> where) { overriding_location_ = where; }

  /// The line that called the runtime, with its nearest callers.
  Location get_location() const;
  /// The `return` statement that ended the outermost function: its last block but the epilogue.
  Location get_return_location() const;

  [[gnu::always_inline]] void prefetch_state() const {
    prefetch_members(overriding_location_, frames_[3]);
  }

 private:
  struct Frame {
    const void* caller = nullptr;
    const void* block = nullptr;
    const void* previous_block = nullptr;
  };

  std::optional<Location> overriding_location_;
  const void* current_address_ = nullptr;
  const void* last_exit_ = nullptr;
  const void* return_block_ = nullptr;
  std::size_t depth_ = 0;
  std::array<Frame, 10> frames_{};  ///< The outermost function's is at index 1.
};

}  // namespace collsim::importers
