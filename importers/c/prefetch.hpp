#pragma once

#include "collsim/importers/c/address_pool.hpp"

// The state of a thousand ranks exceeds the L2 cache. A rank that resumes prefetches all of its
// own, so that the cache misses overlap. GCC would drop a call to a function that only prefetches,
// so every such function is inlined.
namespace collsim::importers {

[[gnu::always_inline]] inline void prefetch_range(Address begin, Address end) {
  constexpr Address line_size = 64;
  for (Address line = begin & -line_size; line < end; line += line_size) {
    __builtin_prefetch(to_pointer(line));
  }
}

/// From the start of `first` to the end of `last`, which are members of one object.
template <class First, class Last>
[[gnu::always_inline]] inline void prefetch_members(const First& first, const Last& last) {
  prefetch_range(from_pointer(&first), from_pointer(&last + 1));
}

}  // namespace collsim::importers
