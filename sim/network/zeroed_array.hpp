#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>

#include <sys/mman.h>

namespace collsim::sim {

/// Starts as all zero bits, and takes memory and time only for the pages that are touched, so that
/// a small job on a large platform stays small. calloc would clear it all from the second run on.
template <class Element>
  requires std::is_trivially_copyable_v<Element>
class ZeroedArray {
 public:
  explicit ZeroedArray(std::size_t size) : elements_{nullptr, Unmap{size * sizeof(Element)}} {
    void* const pages = mmap(nullptr, size * sizeof(Element), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc{};
    elements_.reset(static_cast<Element*>(pages));
  }

  Element& operator[](std::size_t index) { return elements_.get()[index]; }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(Element* pages) const { munmap(pages, bytes); }
  };

  std::unique_ptr<Element, Unmap> elements_;
};

}  // namespace collsim::sim
