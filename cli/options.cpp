#include "collsim/cli/options.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collsim/core/registry/registry.hpp"
#include "collsim/support/descriptor.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/process/workers.hpp"
#include "collsim/support/text.hpp"

namespace collsim::cli {
namespace {

/// Loading runs the library's initialisers, so a worker goes first.
void try_loading(const std::string& path) {
  constexpr Seconds timeout{10};
  WorkerPool pool{{.stall_limit = timeout}};
  pool.add(path);
  pool.run({.work =
                [](const auto& task, Worker& /*worker*/) {
                  load_plugin(task.request);
                  return std::string{};
                },
            .on_result = [](const auto& /*task*/, std::string_view /*result*/) {},
            .on_crash =
                [](const auto& task, const Crash& crash) {
                  throw InputError{
                      fmt::format("{} {} while it was being loaded; look at the "
                                  "initialisers of its globals",
                                  task.request, to_string(crash))};
                }});
}

}  // namespace

Option flag(std::string name, bool& target, std::string help) {
  return {std::move(name), "", std::move(help), [&target](const std::string&) { target = true; }};
}

Option text_option(std::string name, std::string value, std::string& target, std::string help) {
  return {std::move(name), std::move(value), std::move(help),
          [&target](const std::string& text) { target = text; }};
}

Option list_option(std::string name, std::string value, std::vector<std::string>& target,
                   std::string help) {
  return {.name = std::move(name),
          .value = std::move(value),
          .help = std::move(help),
          .read = [&target](const std::string& text) { target.push_back(text); },
          .may_repeat = true};
}

Option remembered(Option option, std::vector<std::string>& words) {
  option.read = [&words, name = option.name, read = option.read](const std::string& text) {
    read(text);
    words.push_back(fmt::format("{}={}", name, text));
  };
  return option;
}

Option required(Option option) {
  option.is_required = true;
  return option;
}

Option output_option(std::string name, Output& target, std::string help) {
  return {std::move(name), "FILE", std::move(help),
          [&target](const std::string& path) { target = Output{path}; }};
}

Option json_option(Output& target) {
  return output_option("--json", target, "Write the results as JSON (- for standard output)");
}

Option junit_option(Output& target) {
  return output_option("--junit", target, "Write the verdicts as JUnit XML");
}

Option jobs_option(int& target) {
  static constexpr int max_jobs = 500;  // Each takes two of the usual 1,024 file descriptors.
  target = std::min(available_cores(), max_jobs);
  return {"-j,--jobs", "N", "Work in N processes (default: one for each core)",
          [&target](const std::string& text) {
            target = parse_int(text);
            if (target >= 1 && target <= max_jobs) return;
            throw InputError{fmt::format("give a number from 1 to {}, not {}", max_jobs, text)};
          }};
}

Option plugin_option(std::vector<std::string>& paths) {
  return {.name = "--plugin",
          .value = "LIB.so",
          .help = "Load a library of your own algorithms",
          .read =
              [&paths](const std::string& path) {
                try_loading(path);
                load_plugin(path);
                paths.push_back(path);
              },
          .may_repeat = true};
}

void print_text(std::string_view text, std::initializer_list<const Output*> outputs) {
  if (std::ranges::any_of(outputs, &Output::is_standard_output)) {
    write_all(STDERR_FILENO, text);
  } else {
    Output{"-"}.write(text);
  }
}

}  // namespace collsim::cli
