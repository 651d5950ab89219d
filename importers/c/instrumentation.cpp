// The functions that collsim-cc makes a plug-in call: the hooks of the compiler's instrumentation,
// and wrappers of the C library. The compiler and the linker fix their names.

#include <cassert>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include <fmt/format.h>

#include "collsim/importers/c/rank_runtime.hpp"

namespace collsim::importers {
namespace {

template <AccessKind access>
void on_memory_access(const void* address, std::size_t size, const void* return_address) {
  RankRuntime* rank = running_rank;
  ElementTracker* elements = rank != nullptr ? rank->find_element_tracker() : nullptr;
  if (elements == nullptr || size == 0) return;
  rank->serve_call(return_address, [&] {
    const ByteRange range{from_pointer(address), static_cast<Count>(size)};
    access == AccessKind::read ? elements->on_load(range) : elements->on_store(range);
  });
}

/// Runs `action` on the running rank's symbolic storage. Returns false if there is none.
template <class Action>
bool serve_symbolically(const void* return_address, Action action) {
  SymbolicStorage* storage =
      running_rank != nullptr ? running_rank->find_symbolic_storage() : nullptr;
  if (storage != nullptr) serve_mpi_call(return_address, [&](RankRuntime&) { action(*storage); });
  return storage != nullptr;
}

void* allocate_block(std::size_t size, std::size_t alignment, const void* return_address) {
  Address address = 0;
  if (serve_symbolically(return_address, [&](SymbolicStorage& storage) {
        address = storage.allocate_aligned(size, alignment);
      })) {
    return to_pointer(address);
  }
  return alignment == 1 ? std::malloc(size) : std::aligned_alloc(alignment, size);
}

void* copy_memory(void* to, const void* from, std::size_t size, bool allows_overlap,
                  const void* return_address) {
  if (size == 0) return to;
  if (running_rank == nullptr) return std::memmove(to, from, size);
  serve_mpi_call(return_address, [&](RankRuntime& rank) {
    const ByteRange source{from_pointer(from), static_cast<Count>(size)};
    const ByteRange target{from_pointer(to), source.length};
    SymbolicStorage* storage = rank.find_symbolic_storage();
    if (storage == nullptr) {
      rank.get_storage().copy({source.begin, source.length}, {target.begin, target.length});
      return;
    }
    storage->copy_bytes(source, target.begin);
    // Compilers themselves emit memcpy with equal pointers, so every C library allows it.
    if (allows_overlap || !storage->is_checking() || to == from || !source.overlaps(target)) return;
    rank.throw_fault(FaultKind::overlapping_operands,
                     fmt::format("memcpy copies {} bytes between ranges that start {} bytes apart; "
                                 "use memmove",
                                 size, std::abs(target.begin - source.begin)));
  });
  return to;
}

[[gnu::noinline]] void leave_frame(const void* frame, const void* return_address) {
  serve_symbolically(return_address, [frame](SymbolicStorage& storage) {
    storage.discard_stack_below(from_pointer(frame));
  });
}

void report_crash(std::string_view message, const void* return_address,
                  FaultKind kind = FaultKind::crash) {
  serve_mpi_call(return_address,
                 [&](RankRuntime& rank) { rank.throw_fault(kind, std::string{message}); });
}

}  // namespace
}  // namespace collsim::importers

using collsim::importers::AccessKind;
using collsim::importers::from_pointer;
using collsim::importers::running_rank;
using collsim::importers::SymbolicStorage;
using collsim::importers::to_pointer;
namespace importers = collsim::importers;

#define COLLSIM_CALLER __builtin_return_address(0)

// NOLINTBEGIN(bugprone-macro-parentheses, readability-non-const-parameter)
#define COLLSIM_ACCESS_HOOK(name, access, size)                                     \
  void __tsan_##name(void* address) {                                               \
    importers::on_memory_access<AccessKind::access>(address, size, COLLSIM_CALLER); \
  }
#define COLLSIM_ACCESS_HOOKS(size)                      \
  COLLSIM_ACCESS_HOOK(read##size, read, size)           \
  COLLSIM_ACCESS_HOOK(write##size, write, size)         \
  COLLSIM_ACCESS_HOOK(unaligned_read##size, read, size) \
  COLLSIM_ACCESS_HOOK(unaligned_write##size, write, size)

// The C++ library's headers use these, for reference counts and for the guards of statics.
#define COLLSIM_ATOMIC_HOOKS(bits, Value)                                   \
  Value __tsan_atomic##bits##_load(const Value* address, int) {             \
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);                      \
  }                                                                         \
  void __tsan_atomic##bits##_store(Value* address, Value value, int) {      \
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                     \
  }                                                                         \
  Value __tsan_atomic##bits##_fetch_add(Value* address, Value value, int) { \
    return __atomic_fetch_add(address, value, __ATOMIC_SEQ_CST);            \
  }                                                                         \
  Value __tsan_atomic##bits##_fetch_sub(Value* address, Value value, int) { \
    return __atomic_fetch_sub(address, value, __ATOMIC_SEQ_CST);            \
  }

extern "C" {

COLLSIM_ACCESS_HOOKS(1)
COLLSIM_ACCESS_HOOKS(2)
COLLSIM_ACCESS_HOOKS(4)
COLLSIM_ACCESS_HOOKS(8)
COLLSIM_ACCESS_HOOKS(16)
COLLSIM_ATOMIC_HOOKS(8, std::uint8_t)
COLLSIM_ATOMIC_HOOKS(32, std::uint32_t)
COLLSIM_ATOMIC_HOOKS(64, std::uint64_t)
// NOLINTEND(bugprone-macro-parentheses, readability-non-const-parameter)

void __tsan_init() {}
void __tsan_vptr_read(void* /*address*/) {}

void __tsan_vptr_update(void* address, void* /*value*/) {
  importers::on_memory_access<AccessKind::write>(address, sizeof address, COLLSIM_CALLER);
}

void __tsan_read_range(void* address, std::size_t size) {
  importers::on_memory_access<AccessKind::read>(address, size, COLLSIM_CALLER);
}

void __tsan_write_range(void* address, std::size_t size) {
  importers::on_memory_access<AccessKind::write>(address, size, COLLSIM_CALLER);
}

void __tsan_func_entry(void* caller) {
  if (running_rank == nullptr) return;
  running_rank->get_call_stack().on_function_entry(caller);
  running_rank->check_stack_depth(COLLSIM_CALLER);
}

void __tsan_func_exit() {
  if (running_rank == nullptr) return;
  const void* frame = *static_cast<void* const*>(__builtin_frame_address(0));
  if (running_rank->has_work_at_function_exit()) [[unlikely]] {
    importers::leave_frame(frame, COLLSIM_CALLER);
  }
  running_rank->get_call_stack().on_function_exit(COLLSIM_CALLER);
}

void __sanitizer_cov_trace_pc() {
  if (running_rank == nullptr) return;
  running_rank->get_call_stack().on_basic_block(COLLSIM_CALLER);
  running_rank->check_stack_depth(COLLSIM_CALLER);
}

// Renamed by --wrap, since a sanitized build of collsim has a handler of this name.
void __wrap___ubsan_handle_out_of_bounds(void* /*description*/, void* /*index*/) {
  importers::report_crash("an index is outside the bounds of its array", COLLSIM_CALLER,
                          collsim::FaultKind::out_of_bounds);
}

void* __wrap_malloc(std::size_t size) { return importers::allocate_block(size, 1, COLLSIM_CALLER); }

void* __wrap_aligned_alloc(std::size_t alignment, std::size_t size) {
  return importers::allocate_block(size, alignment, COLLSIM_CALLER);
}

int __wrap_posix_memalign(void** result, std::size_t alignment, std::size_t size) {
  *result = importers::allocate_block(size, alignment, COLLSIM_CALLER);
  return *result != nullptr ? 0 : ENOMEM;
}

void* __wrap_calloc(std::size_t count, std::size_t element_size) {
  std::size_t size = 0;
  if (__builtin_mul_overflow(count, element_size, &size)) return nullptr;
  importers::Address address = 0;
  const bool is_served =
      importers::serve_symbolically(COLLSIM_CALLER, [&](SymbolicStorage& storage) {
        address = storage.allocate(size);
        if (address != 0 && size > 0)
          storage.fill_bytes({address, static_cast<collsim::Count>(size)}, 0);
      });
  return is_served ? to_pointer(address) : std::calloc(count, element_size);
}

void* __wrap_realloc(void* block, std::size_t size) {
  importers::Address address = 0;
  const bool is_served = importers::serve_symbolically(
      COLLSIM_CALLER,
      [&](SymbolicStorage& storage) { address = storage.reallocate(from_pointer(block), size); });
  return is_served ? to_pointer(address) : std::realloc(block, size);
}

void __wrap_free(void* block) {
  const bool is_served = importers::serve_symbolically(
      COLLSIM_CALLER, [&](SymbolicStorage& storage) { storage.deallocate(from_pointer(block)); });
  // A destructor at exit may free what a simulated rank allocated.
  if (!is_served && !importers::is_in_address_pool(from_pointer(block))) std::free(block);
}

void* __wrap_memcpy(void* to, const void* from, std::size_t size) {
  return importers::copy_memory(to, from, size, false, COLLSIM_CALLER);
}

void* __wrap_memmove(void* to, const void* from, std::size_t size) {
  return importers::copy_memory(to, from, size, true, COLLSIM_CALLER);
}

void* __wrap_memset(void* to, int value, std::size_t size) {
  if (size == 0) return to;
  const bool is_served =
      importers::serve_symbolically(COLLSIM_CALLER, [&](SymbolicStorage& storage) {
        storage.fill_bytes({from_pointer(to), static_cast<collsim::Count>(size)}, value);
      });
  return is_served ? to : std::memset(to, value, size);
}

// Clang's instrumentation calls these three in place of the C library's.
[[gnu::alias("__wrap_memcpy")]] decltype(__wrap_memcpy) __tsan_memcpy;
[[gnu::alias("__wrap_memmove")]] decltype(__wrap_memmove) __tsan_memmove;
[[gnu::alias("__wrap_memset")]] decltype(__wrap_memset) __tsan_memset;

int __wrap_memcmp(const void* left, const void* right, std::size_t size) {
  importers::serve_symbolically(COLLSIM_CALLER, [&](SymbolicStorage& storage) {
    for (const void* operand : {left, right}) {
      storage.on_host_read({from_pointer(operand), static_cast<collsim::Count>(size)});
    }
  });
  return std::memcmp(left, right, size);
}

void __wrap_qsort(void* base, std::size_t count, std::size_t size,
                  int (*compare)(const void*, const void*)) {
  importers::serve_symbolically(COLLSIM_CALLER, [&](SymbolicStorage& storage) {
    const importers::ByteRange range{from_pointer(base), static_cast<collsim::Count>(count * size)};
    storage.on_host_read(range);
    storage.on_host_write(range);
  });
  if (count > 0) std::qsort(base, count, size, compare);
}

[[noreturn]] void __wrap_abort() {
  importers::report_crash("it calls abort", COLLSIM_CALLER);
  std::abort();
}

[[noreturn]] void __wrap_exit(int status) {
  importers::report_crash("it calls exit", COLLSIM_CALLER);
  std::exit(status);
}

[[noreturn]] void __wrap___assert_fail(const char* condition, const char* /*file*/,
                                       unsigned /*line*/, const char* /*function*/) {
  importers::serve_mpi_call(COLLSIM_CALLER, [&](importers::RankRuntime& rank) {
    rank.throw_fault(collsim::FaultKind::crash, fmt::format("the assertion {} fails", condition));
  });
  fmt::print(stderr, "the assertion {} fails\n", condition);
  std::abort();
}

}  // extern "C"
