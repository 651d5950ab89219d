#include "collsim/core/task.hpp"

#include <array>
#include <new>

#include "collsim/core/endpoint.hpp"

namespace collsim {
namespace {

// A static object can still own a frame after its thread's cache is destroyed.
thread_local bool cache_is_gone = false;

/// Keeps freed frames by size, so that a repeated call allocates nothing. Each frame is its own
/// allocation, so it may be freed on another thread than it was made on.
class FrameCache {
 public:
  FrameCache() = default;
  FrameCache(const FrameCache&) = delete;
  FrameCache& operator=(const FrameCache&) = delete;

  ~FrameCache() {
    for (Spare*& list : spares_) {
      while (list != nullptr) ::operator delete(std::exchange(list, list->next));
    }
    cache_is_gone = true;
  }

  void* take(std::size_t size) {
    const std::size_t index = size_class(size);
    if (index >= spares_.size() || spares_[index] == nullptr) return ::operator new(index * step);
    return std::exchange(spares_[index], spares_[index]->next);
  }

  void give_back(void* frame, std::size_t size) {
    const std::size_t index = size_class(size);
    if (index >= spares_.size()) {
      ::operator delete(frame);
    } else {
      spares_[index] = new (frame) Spare{spares_[index]};
    }
  }

 private:
  struct Spare {
    Spare* next;
  };
  static constexpr std::size_t step = 32;
  static constexpr std::size_t size_class(std::size_t size) { return (size + step - 1) / step; }

#ifdef COLLSIM_SANITIZE
  static constexpr std::size_t kept_classes = 1;  // None, so that a use of a freed frame is seen.
#else
  static constexpr std::size_t kept_classes = 128;
#endif
  std::array<Spare*, kept_classes> spares_{};
};

thread_local FrameCache frames;

}  // namespace

void* Task::promise_type::operator new(std::size_t size) { return frames.take(size); }

void Task::promise_type::operator delete(void* frame, std::size_t size) noexcept {
  if (cache_is_gone) {
    ::operator delete(frame);
  } else {
    frames.give_back(frame, size);
  }
}

void Task::promise_type::unhandled_exception() const noexcept {
  stack->endpoint->fail(*stack, std::current_exception());
}

}  // namespace collsim
