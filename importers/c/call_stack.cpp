#include "collsim/importers/c/call_stack.hpp"

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <fmt/format.h>

#include "collsim/importers/c/address_pool.hpp"
#include "collsim/support/descriptor.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::importers {
namespace {

/// The innermost return address first. Unused entries are null.
using ReturnAddresses = std::array<const void*, 4>;

std::string find_source_line(Dwarf& dwarf, Dwarf_Addr offset) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf_get_units(&dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0) {
    Dwarf_Line* line = dwarf_haspc(&entry, offset) > 0 ? dwarf_getsrc_die(&entry, offset) : nullptr;
    const char* path = dwarf_linesrc(line, nullptr, nullptr);
    int line_number = 0;
    if (path == nullptr || dwarf_lineno(line, &line_number) != 0) continue;
    // The path as it was given to the compiler.
    std::string_view file = path;
    Dwarf_Attribute attribute;
    const char* directory = dwarf_formstring(dwarf_attr(&entry, DW_AT_comp_dir, &attribute));
    if (directory != nullptr && file.starts_with(std::string{directory} + '/')) {
      file.remove_prefix(std::string_view{directory}.size() + 1);
    }
    return fmt::format("{}:{}", file, line_number);
  }
  return {};
}

/// `file:line`, or `library+offset` without debugging information.
std::string describe_return_address(const void* address) {
  Dl_info library;
  if (dladdr(address, &library) == 0) return fmt::format("{}", address);
  const auto offset =
      static_cast<Dwarf_Addr>(from_pointer(address) - from_pointer(library.dli_fbase));
  const Descriptor file{open(library.dli_fname, O_RDONLY | O_CLOEXEC)};
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf{dwarf_begin(file.get(), DWARF_C_READ),
                                                      dwarf_end};
  // A return address may be on the line after its call.
  const std::string line = dwarf ? find_source_line(*dwarf, offset - 1) : "";
  return line.empty() ? fmt::format("{}+{:#x}", library.dli_fname, offset) : line;
}

class CallSite final : public SourceSite {
 public:
  explicit CallSite(const ReturnAddresses& addresses) : addresses_{addresses} {}

  const ReturnAddresses& get_addresses() const { return addresses_; }

  std::string to_text() const override {
    std::call_once(resolution_, [this] {
      text_ = describe_return_address(addresses_[0]);
      for (std::size_t i = 1; i < addresses_.size() && addresses_[i] != nullptr; ++i) {
        text_ += ", called from " + describe_return_address(addresses_[i]);
      }
    });
    return text_;
  }

 private:
  ReturnAddresses addresses_;
  mutable std::once_flag resolution_;
  mutable std::string text_;
};

struct ReturnAddressesHash {
  std::size_t operator()(const ReturnAddresses& addresses) const {
    return mix(from_pointer(addresses[0]) + 3 * from_pointer(addresses[1]),
               from_pointer(addresses[2]) + 3 * from_pointer(addresses[3]));
  }
};

Location intern_call_site(const ReturnAddresses& addresses) {
  if (addresses[0] == nullptr) return {};
  thread_local std::array<const CallSite*, 128> cache{};
  const CallSite*& cached = cache[ReturnAddressesHash{}(addresses) % cache.size()];
  if (cached == nullptr || cached->get_addresses() != addresses) {
    static std::mutex mutex;
    static auto& sites = *new std::unordered_map<ReturnAddresses, CallSite, ReturnAddressesHash>;
    const std::scoped_lock lock{mutex};
    cached = &sites.try_emplace(addresses, addresses).first->second;
  }
  return Location{*cached};
}

}  // namespace

Location CallStack::get_location() const {
  if (overriding_location_) return *overriding_location_;
  ReturnAddresses addresses{current_address_};
  if (depth_ < frames_.size()) {
    // The outermost function's caller is the adapter.
    for (std::size_t i = 1; i < addresses.size() && i < depth_; ++i) {
      addresses[i] = frames_[depth_ + 1 - i].caller;
    }
  }
  return intern_call_site(addresses);
}

Location CallStack::get_return_location() const {
  return intern_call_site({return_block_ != nullptr ? return_block_ : frames_[1].block});
}

}  // namespace collsim::importers
