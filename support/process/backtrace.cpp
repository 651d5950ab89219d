#include "collsim/support/process/backtrace.hpp"

#include <algorithm>
#include <bit>
#include <csignal>
#include <filesystem>
#include <memory_resource>
#include <span>
#include <vector>

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

namespace collsim {
namespace {

struct Frame {
  std::stacktrace_entry entry;
  std::string library;  ///< A file name, or empty for the program itself.
  std::uintptr_t offset = 0;
};

Frame locate_frame(std::stacktrace_entry entry) {
  Dl_info info{};
  void* extra = nullptr;
  if (dladdr1(std::bit_cast<void*>(entry.native_handle()), &info, &extra, RTLD_DL_LINKMAP) == 0)
    return {entry};
  const auto* library = static_cast<const link_map*>(extra);
  return {entry, std::filesystem::path{library->l_name}.filename(),
          entry.native_handle() - library->l_addr};
}

bool is_in_plugin(const Frame& frame) {
  constexpr auto other_libraries =
      std::to_array<std::string_view>({"libcollsim", "libc.", "libm.", "libstdc++", "libgcc", "ld-",
                                       "linux-", "libsimgrid", "libboost", "libasan", "libubsan"});
  return !frame.library.empty() &&
         std::ranges::none_of(other_libraries, [&](std::string_view prefix) {
           return frame.library.starts_with(prefix);
         });
}

std::vector<Frame> select_user_frames(std::span<const std::stacktrace_entry> entries) {
  constexpr std::size_t max_frame_count = 6;
  std::vector<Frame> frames;
  frames.reserve(entries.size());
  for (const std::stacktrace_entry entry : entries) frames.push_back(locate_frame(entry));
  const bool has_plugin = std::ranges::any_of(frames, is_in_plugin);
  std::erase_if(frames, [&](const Frame& frame) {
    return has_plugin ? !is_in_plugin(frame) : !frame.library.starts_with("libcollsim_algorithms");
  });
  frames.resize(std::min(frames.size(), max_frame_count));
  return frames;
}

std::string get_source(const Frame& frame) {
  const auto line = frame.entry.source_line();
  return line == 0 ? "" : fmt::format("{}:{}", frame.entry.source_file(), line);
}

/// Without its parameters, which would be most of the line.
std::string get_function_name(const Frame& frame) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  std::string name = frame.entry.description();
  while (name.contains(unnamed)) name.erase(name.find(unnamed), unnamed.size());
  return name.empty() ? "?" : name.substr(0, name.find('('));
}

Backtrace* fatal_backtrace = nullptr;

void handle_fatal_signal(int number) {
  fatal_backtrace->capture();
  std::raise(number);
}

}  // namespace

void Backtrace::capture() {
  std::array<std::byte, 4096> storage;
  std::pmr::monotonic_buffer_resource memory{storage.data(), storage.size()};
  const auto stack = std::pmr::stacktrace::current(1, max_depth, &memory);
  std::ranges::copy(stack, frames_.begin());
  frame_count_ = stack.size();
}

bool Backtrace::contains_function(std::string_view name) const {
  return std::ranges::any_of(
      std::span{frames_}.first(frame_count_), [&](std::stacktrace_entry entry) {
        Dl_info info{};
        return dladdr(std::bit_cast<void*>(entry.native_handle()), &info) != 0 &&
               info.dli_sname != nullptr && info.dli_sname == name;
      });
}

std::string Backtrace::describe_user_frames() const {
  std::vector<std::string> texts;
  for (const Frame& frame : select_user_frames(std::span{frames_}.first(frame_count_))) {
    const std::string source = get_source(frame);
    texts.push_back(fmt::format(
        "{} at {}", get_function_name(frame),
        source.empty() ? fmt::format("{}+{:#x}", frame.library, frame.offset) : source));
  }
  return fmt::format("{}", fmt::join(texts, ", called from "));
}

std::string Backtrace::find_user_source() const {
  for (const Frame& frame : select_user_frames(std::span{frames_}.first(frame_count_))) {
    std::string source = get_source(frame);
    if (!source.empty() && !source.contains("/c++/") && !source.contains("collsim/core/"))
      return source;
  }
  return {};
}

void capture_backtrace_on_fatal_signal(Backtrace& backtrace) {
  fatal_backtrace = &backtrace;
  // The first capture initialises the unwinder, which a signal handler must not do.
  Backtrace{}.capture();
  // A stack overflow leaves the handler no room on the usual stack.
  static std::array<std::byte, 1 << 17> handler_stack;
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = handle_fatal_signal;
  action.sa_flags = SA_ONSTACK | SA_NODEFER | static_cast<int>(SA_RESETHAND);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGXCPU})
    sigaction(number, &action, nullptr);
}

}  // namespace collsim
