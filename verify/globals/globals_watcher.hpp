#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "collsim/verify/check.hpp"

namespace collsim::verify {

/// Finds a plug-in that writes its global, static or thread-local variables during a call.
/// Simulated ranks share those and real ones do not, so a pass here would say nothing of a real
/// launch. Initialising a function's static constant is allowed. Use it on one thread only.
class GlobalsWatcher {
 public:
  /// Paths that are not loaded shared libraries are ignored.
  explicit GlobalsWatcher(std::span<const std::string> plugin_paths);

  /// Runs `check`, maybe more than once, and turns a pass into a failure if there was such a write.
  Outcome watch(const Case& test, const std::function<Outcome()>& check) const;

  struct Library {
    void* handle = nullptr;
    std::vector<std::span<std::byte>> writable_pages;
    std::span<const std::byte> thread_local_image;  ///< The rest of the block starts as zeros.
    std::size_t thread_local_size = 0;
  };

 private:
  std::vector<Library> libraries_;
};

}  // namespace collsim::verify
