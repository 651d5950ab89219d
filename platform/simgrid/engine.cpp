#include "collsim/platform/simgrid/engine.hpp"

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdio>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <simgrid/s4u/Engine.hpp>
#include <xbt/asserts.h>
#include <xbt/log.h>

#include "collsim/platform/handover.hpp"
#include "collsim/support/error.hpp"

namespace collsim::platform {
namespace {

sigjmp_buf* abort_target = nullptr;

constexpr std::array fatal_signals{SIGABRT, SIGSEGV, SIGFPE};
std::array<struct sigaction, NSIG> usual_actions;

void on_fatal_signal(int signal) {
  if (abort_target != nullptr) siglongjmp(*abort_target, signal);
  sigaction(signal, &usual_actions[signal], nullptr);
  std::raise(signal);
}

/// While one exists, SimGrid logs to memory, and its aborts and crashes come to `abort_target`.
class AbortTrap {
 public:
  explicit AbortTrap(sigjmp_buf& target) {
    std::fseek(log().stream, 0, SEEK_SET);
    root().appender = log().appender;
    root().layout = log().layout;
    xbt_log_no_loc = 1;
    abort_target = &target;
  }
  AbortTrap(const AbortTrap&) = delete;
  ~AbortTrap() {
    abort_target = nullptr;
    xbt_log_no_loc = had_no_backtraces_;
    root().layout = usual_layout_;
    root().appender = usual_appender_;
  }

  /// SimGrid's last words.
  static std::string cause() {
    std::fflush(log().stream);
    const std::string_view all{log().text, log().size};
    return boost::trim_copy(std::string{all.substr(all.rfind(entry_mark) + 1)});
  }

 private:
  static constexpr char entry_mark = '\x1e';

  struct Log {
    char* text = nullptr;
    std::size_t size = 0;
    std::FILE* stream = open_memstream(&text, &size);
    xbt_log_appender_t appender = xbt_log_appender_stream(stream);
    xbt_log_layout_t layout =
        xbt_log_layout_format_new(std::array{entry_mark, '%', 'm', '\0'}.data());

    Log() {
      struct sigaction action{};
      action.sa_handler = on_fatal_signal;
      action.sa_flags = SA_NODEFER;
      for (const int signal : fatal_signals) sigaction(signal, &action, &usual_actions[signal]);
    }
  };

  static Log& log() {
    static Log instance;
    return instance;
  }
  static s_xbt_log_category_t& root() { return _XBT_LOGV(XBT_LOG_ROOT_CAT); }

  xbt_log_appender_t usual_appender_ = root().appender;
  xbt_log_layout_t usual_layout_ = root().layout;
  int had_no_backtraces_ = xbt_log_no_loc;
};

}  // namespace

void start_engine(std::string_view network_model) {
  // SimGrid would take over Ctrl-C and crashes, to list actors that we do not have.
  constexpr std::array signals{SIGINT, SIGSEGV};
  std::array<struct sigaction, signals.size()> handlers{};
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], nullptr, &handlers[i]);
  xbt_log_control_set("root.thres:warning");
  // It lives as long as the process: SimGrid's globals refer to it.
  static const auto* const engine = new simgrid::s4u::Engine{"collsim"};
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &handlers[i], nullptr);
  for (const std::string& option : simgrid_options(network_model)) engine->set_config(option);
}

void guard_simgrid(std::string_view context, const std::function<void()>& action) {
  sigjmp_buf target;
  const AbortTrap trap{target};
  switch (sigsetjmp(target, 0)) {
    case 0:
      break;
    case SIGABRT:
      throw InputError{fmt::format("{}: {}", context, AbortTrap::cause())};
    default:
      throw InputError{fmt::format(
          "{}: SimGrid crashes on it; look for a missing or malformed route, gateway or topology",
          context)};
  }
  try {
    action();
  } catch (const std::exception& error) {
    throw InputError{fmt::format("{}: {}", context, boost::trim_copy(std::string{error.what()}))};
  }
}

}  // namespace collsim::platform
