#include "collsim/importers/c/fiber.hpp"

#include <cstring>

#include <boost/context/detail/fcontext.hpp>

#include "collsim/support/mix.hpp"

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define COLLSIM_IF_ASAN(...) __VA_ARGS__
#else
#define COLLSIM_IF_ASAN(...)
#endif

namespace collsim::importers {

namespace fcontext = boost::context::detail;

namespace {

/// Copying more than this at each switch costs more than a stack for each fiber does.
constexpr Count max_saved_frames_size = kibibytes(8).value;
/// AddressSanitizer's shadow memory would not follow the copied frames.
bool is_stack_sharing_enabled = !__has_feature(address_sanitizer);

// The reservation is twice the stack, so that an overflow can be reported before it does harm.
Reservation reserve_stack() {
  Reservation stack{Fiber::stack_size * 2};
  stack.mark_dirty();
  return stack;
}

}  // namespace

Fiber::Fiber(void (*function)(void*), void* argument, bool may_share_stack)
    : shares_stack_{may_share_stack && is_stack_sharing_enabled},
      function_{function},
      argument_{argument} {
  if (shares_stack_) {
    static const Reservation shared_stack = reserve_stack();
    stack_end_ = shared_stack.get_end();
    return;
  }
  own_stack_ = reserve_stack();
  // Stacks at equal offsets would compete for the same cache sets.
  constexpr std::uint64_t page_size = 4096;
  constexpr std::uint64_t offset_count = 64;
  stack_end_ = own_stack_.get_end() -
               static_cast<Address>(mix(own_stack_.get_begin(), 1) % offset_count * page_size);
  COLLSIM_IF_ASAN(constexpr Count used_size = kibibytes(256).value;
                  ASAN_UNPOISON_MEMORY_REGION(to_pointer(stack_end_ - used_size), used_size);)
}

void Fiber::enter(void* caller_context) {
  COLLSIM_IF_ASAN(__sanitizer_finish_switch_fiber(nullptr, &caller_stack_, &caller_stack_size_);)
  other_context_ = caller_context;
  function_(argument_);
  is_finished_ = true;
  suspend();
}

void Fiber::resume() {
  if (other_context_ == nullptr) {
    other_context_ = fcontext::make_fcontext(
        to_pointer(stack_end_), stack_size.value,
        [](fcontext::transfer_t from) { static_cast<Fiber*>(from.data)->enter(from.fctx); });
  } else if (shares_stack_) {
    std::memcpy(other_context_, saved_frames_.data(), saved_frames_.size());
  }
  COLLSIM_IF_ASAN(void* fake_stack = nullptr; __sanitizer_start_switch_fiber(
                      &fake_stack, to_pointer(get_stack_begin()), stack_size.value);)
  other_context_ = fcontext::jump_fcontext(other_context_, this).fctx;
  COLLSIM_IF_ASAN(__sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);)
  if (!shares_stack_ || is_finished_) return;
  // A suspended context is its stack pointer.
  saved_frames_.assign(static_cast<std::byte*>(other_context_), to_pointer(stack_end_));
  if (std::ssize(saved_frames_) > max_saved_frames_size) is_stack_sharing_enabled = false;
}

void Fiber::suspend() {
  COLLSIM_IF_ASAN(void* fake_stack = nullptr; __sanitizer_start_switch_fiber(
                      is_finished_ ? nullptr : &fake_stack, caller_stack_, caller_stack_size_);)
  other_context_ = fcontext::jump_fcontext(other_context_, nullptr).fctx;
  COLLSIM_IF_ASAN(__sanitizer_finish_switch_fiber(fake_stack, &caller_stack_, &caller_stack_size_);)
}

}  // namespace collsim::importers
