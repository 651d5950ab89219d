#include "collsim/verify/globals/globals_watcher.hpp"

#include <algorithm>
#include <bit>
#include <csignal>
#include <filesystem>

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collsim/support/process/backtrace.hpp"

namespace collsim::verify {
namespace {

using Library = GlobalsWatcher::Library;

void read_segments(const dl_phdr_info& info, Library& library) {
  const auto page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const std::span headers{info.dlpi_phdr, info.dlpi_phnum};
  // The loader has made the relocated constants read-only, and they must stay so.
  const auto relro =
      std::ranges::find(headers, static_cast<ElfW(Word)>(PT_GNU_RELRO), &ElfW(Phdr)::p_type);
  const std::uintptr_t relro_end = relro == headers.end() ? 0 : relro->p_vaddr + relro->p_memsz;
  for (const ElfW(Phdr) & header : headers) {
    if (header.p_type == PT_TLS) {
      library.thread_local_image = {
          std::bit_cast<const std::byte*>(info.dlpi_addr + header.p_vaddr), header.p_filesz};
      library.thread_local_size = header.p_memsz;
    }
    if (header.p_type != PT_LOAD || (header.p_flags & PF_W) == 0) continue;
    const std::uintptr_t begin = std::max(header.p_vaddr, relro_end) / page_size * page_size;
    const std::uintptr_t end =
        (header.p_vaddr + header.p_memsz + page_size - 1) / page_size * page_size;
    if (begin < end)
      library.writable_pages.emplace_back(std::bit_cast<std::byte*>(info.dlpi_addr + begin),
                                          end - begin);
  }
}

Library describe_library(void* handle) {
  struct Search {
    link_map* map = nullptr;
    Library library;
  } search{.library = {handle}};
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&search.map));
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        auto& [map, library] = *static_cast<Search*>(data);
        if (info->dlpi_addr == map->l_addr) read_segments(*info, library);
        return 0;
      },
      &search);
  return search.library;
}

/// Empty until this thread has used one of the variables.
std::span<std::byte> get_thread_local_block(const Library& library) {
  void* block = nullptr;
  if (library.thread_local_size > 0)
    dlinfo(library.handle, RTLD_DI_TLS_DATA, static_cast<void*>(&block));
  return {static_cast<std::byte*>(block), block == nullptr ? 0 : library.thread_local_size};
}

std::vector<std::byte> read_thread_locals(const Library& library) {
  std::vector<std::byte> bytes{std::from_range, get_thread_local_block(library)};
  if (bytes.empty()) bytes.assign_range(library.thread_local_image);
  bytes.resize(library.thread_local_size);
  return bytes;
}

/// While it lives, the libraries' variables are read-only until the first write, which it records.
class WriteTrap {
 public:
  explicit WriteTrap(std::span<const Library> libraries) : libraries_{libraries} {
    active = this;
    struct sigaction action{};
    action.sa_sigaction = handle_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &previous_action_);
    set_protection(PROT_READ);
  }
  WriteTrap(const WriteTrap&) = delete;
  WriteTrap& operator=(const WriteTrap&) = delete;
  ~WriteTrap() {
    set_protection(PROT_READ | PROT_WRITE);
    sigaction(SIGSEGV, &previous_action_, nullptr);
    active = nullptr;
  }

  const std::optional<Backtrace>& get_first_write() const { return first_write_; }

 private:
  static void handle_fault(int number, siginfo_t* info, void* /*context*/) {
    const bool is_from_instruction = info->si_code > 0;
    if (is_from_instruction && active->contains(static_cast<std::byte*>(info->si_addr))) {
      active->set_protection(PROT_READ | PROT_WRITE);
      active->first_write_.emplace().capture();
      return;
    }
    // Any other fault recurs, and then meets the handler that was there before.
    sigaction(number, &active->previous_action_, nullptr);
    if (!is_from_instruction) std::raise(number);
  }

  bool contains(const std::byte* address) const {
    return !first_write_ && std::ranges::any_of(libraries_, [&](const Library& library) {
      return std::ranges::any_of(library.writable_pages, [&](std::span<std::byte> pages) {
        return address >= pages.data() && address < pages.data() + pages.size();
      });
    });
  }

  void set_protection(int protection) const {
    for (const Library& library : libraries_) {
      for (const std::span<std::byte> pages : library.writable_pages)
        mprotect(pages.data(), pages.size(), protection);
    }
  }

  static inline WriteTrap* active = nullptr;

  std::span<const Library> libraries_;
  struct sigaction previous_action_{};
  std::optional<Backtrace> first_write_;
};

Failure make_shared_state_failure(std::string_view variable, const Backtrace& backtrace) {
  const std::string frames = backtrace.describe_user_frames();
  return {.kind = FaultKind::shared_state,
          .message = fmt::format("it writes a {} variable{}{}; simulated ranks share it, but real "
                                 "ranks each have their own",
                                 variable, frames.empty() ? "" : " in ", frames),
          .source = backtrace.find_user_source()};
}

/// An imported algorithm, which has no coroutine, is written for a process of its own.
bool is_coroutine_plugin(const Algorithm* algorithm) {
  return algorithm->is_plugged_in && algorithm->body.get_argument_kinds().has_value();
}

}  // namespace

GlobalsWatcher::GlobalsWatcher(std::span<const std::string> plugin_paths) {
  if (plugin_paths.empty() || std::ranges::none_of(all_algorithms(), is_coroutine_plugin)) return;
  for (const std::string& path : plugin_paths) {
    if (void* handle = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_NOLOAD))
      libraries_.push_back(describe_library(handle));
  }
}

Outcome GlobalsWatcher::watch(const Case& test, const std::function<Outcome()>& check) const {
  if (libraries_.empty() || !test.spec.selection.algorithm->body.get_argument_kinds())
    return check();
  std::vector<std::vector<std::byte>> thread_locals;
  thread_locals.reserve(libraries_.size());
  for (const Library& library : libraries_) thread_locals.push_back(read_thread_locals(library));

  // The trap is open after an initialisation, so the call is repeated until it needs none.
  constexpr int max_run_count = 8;
  Outcome outcome;
  std::optional<Failure> failure;
  for (int run = 0; run < max_run_count && !failure; ++run) {
    const WriteTrap trap{libraries_};
    outcome = check();
    const std::optional<Backtrace>& write = trap.get_first_write();
    if (!write || outcome.verdict != Verdict::passed) break;
    if (!write->contains_function("__cxa_guard_acquire"))
      failure = make_shared_state_failure("global or static", *write);
  }
  for (std::size_t index = 0; index < libraries_.size(); ++index) {
    if (read_thread_locals(libraries_[index]) == thread_locals[index]) continue;
    // Restored, so that the next case does not depend on this one.
    std::ranges::copy(thread_locals[index], get_thread_local_block(libraries_[index]).begin());
    if (!failure) failure = make_shared_state_failure("thread-local", {});
  }
  if (failure && outcome.verdict == Verdict::passed) {
    outcome.verdict = Verdict::failed;
    outcome.failure = std::move(failure);
  }
  return outcome;
}

}  // namespace collsim::verify
