// The only file that sees CLI11, which is slow to compile.

#include <algorithm>
#include <csignal>
#include <cstdio>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include "collsim/cli/command.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"

namespace collsim::cli {
namespace {

void declare(CLI::App& app, const Option& option) {
  if (option.value.empty()) {
    app.add_flag(option.name, option.help)->disable_flag_override();
    return;
  }
  CLI::Option* added = app.add_option(option.name, CLI::callback_t{}, option.help);
  added->type_name(option.name.starts_with('-') ? option.value : "")->required(option.is_required);
  if (!option.may_repeat) return;
  added->take_all();
  if (!option.name.starts_with('-')) added->expected(1, -1)->allow_extra_args();
}

void read_values(const CLI::App& app, const Option& option) {
  const std::string name = option.name.substr(option.name.find(',') + 1);
  const auto& values = app.get_option(name)->results();
  try {
    if (values.size() > 1 && !option.may_repeat && !option.value.empty()) {
      throw InputError{"it is given twice; keep one"};
    }
    for (const std::string& value : values) option.read(option.value.empty() ? "" : value);
  } catch (const InputError& error) {
    if (!name.starts_with('-')) throw;
    throw InputError{fmt::format("{}: {}", name, error.what())};
  }
}

void refuse_extras(const CLI::App& app, const std::vector<Option>& options) {
  for (const std::string& extra : app.remaining()) {
    if (extra == "--") continue;
    if (!extra.starts_with('-')) {
      throw InputError{
          fmt::format("unexpected argument \"{}\"; see collsim {} --help", extra, app.get_name())};
    }
    std::vector<std::string_view> names;
    for (const Option& option : options) {
      const std::size_t dashes = option.name.find("--");
      if (dashes != std::string::npos)
        names.push_back(std::string_view{option.name}.substr(dashes));
    }
    throw InputError{fmt::format("unknown option {}; {}", extra, suggest(extra, names))};
  }
}

[[noreturn]] void refuse_command(const std::string& word) {
  std::vector<std::string_view> names;
  for (const CommandEntry& entry : commands()) names.emplace_back(entry.name);
  throw InputError{fmt::format("unknown command \"{}\"; {}", word, suggest(word, names))};
}

ExitStatus run_program(int argc, char** argv) {
  CLI::App app{"Checks MPI collective algorithms, and times them on a virtual cluster.", "collsim"};
  app.set_version_flag("--version", "collsim " COLLSIM_VERSION);
  app.require_subcommand(0, 1)->allow_extras();
  std::ranges::sort(commands(), {}, &CommandEntry::name);
  std::string overview = "Examples:";
  for (const CommandEntry& entry : commands()) {
    CLI::App* command = app.add_subcommand(entry.name, entry.summary)->group("Commands");
    std::string examples = "Examples:";
    for (const std::string& example : entry.examples) examples += "\n  " + example;
    command->footer(examples);
    if (!entry.examples.empty()) overview += "\n  " + entry.examples.front();
    for (const Option& option : entry.command->options()) declare(*command, option);
  }
  app.footer(overview + "\n\nExit status: 0 success; 1 a check failed; 2 bad input or usage.");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::success;
  } catch (const CLI::ParseError& error) {
    throw InputError{fmt::format("{}; see --help", error.what())};
  }
  if (app.remaining_size() > 0) refuse_command(app.remaining().front());

  for (const CommandEntry& entry : commands()) {
    const CLI::App& command = *app.get_subcommand(entry.name);
    if (!command.parsed()) continue;
    const std::vector<Option> options = entry.command->options();
    refuse_extras(command, options);
    for (const Option& option : options) read_values(command, option);
    return entry.command->run();
  }
  std::fputs(app.help().c_str(), stderr);
  return ExitStatus::bad_input;
}

}  // namespace
}  // namespace collsim::cli

int main(int argc, char** argv) {
  using namespace collsim;
  // A limit on file size then fails the write, which is reported, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return static_cast<int>(cli::run_program(argc, argv));
  } catch (const std::bad_alloc&) {
    std::fputs("collsim: out of memory; use fewer ranks, points or --jobs\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "collsim: %s\n", reports::printable(error.what()).c_str());
  }
  return static_cast<int>(cli::ExitStatus::bad_input);
}
