#include "collsim/workloads/graph/temporary_file.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>

#include "collsim/support/error.hpp"

namespace collsim::workloads {
namespace {

std::string get_temporary_directory() {
  const char* directory = std::getenv("TMPDIR");
  return directory != nullptr && *directory != '\0' ? directory : "/tmp";
}

[[noreturn]] void throw_temporary_file_error() {
  const std::string reason = std::generic_category().message(errno);
  throw InputError{
      fmt::format("cannot keep the trace's dependency graph in {}: {}; set TMPDIR to another "
                  "directory",
                  get_temporary_directory(), reason)};
}

}  // namespace

void TemporaryFile::write_bytes(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (!descriptor_.is_open()) {
    std::string path = get_temporary_directory() + "/collsim-graph-XXXXXX";
    descriptor_ = Descriptor{::mkostemp(path.data(), O_CLOEXEC)};
    if (!descriptor_.is_open()) throw_temporary_file_error();
    ::unlink(path.c_str());
  }
  while (!bytes.empty()) {
    const ssize_t size =
        ::pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (size < 0) throw_temporary_file_error();
    bytes = bytes.subspan(size);
    offset += size;
  }
  size_ = std::max(size_, offset);
}

void TemporaryFile::read_bytes(std::uint64_t offset, std::span<std::byte> bytes) const {
  const ssize_t size = offset < size_ ? ::pread(descriptor_.get(), bytes.data(), bytes.size(),
                                                static_cast<off_t>(offset))
                                      : 0;
  if (size < 0) throw_temporary_file_error();
  std::ranges::fill(bytes.subspan(size), std::byte{});
}

}  // namespace collsim::workloads
