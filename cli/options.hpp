#pragma once

#include <initializer_list>
#include <string_view>

#include "collsim/cli/command.hpp"
#include "collsim/support/output.hpp"

namespace collsim::cli {

Option flag(std::string name, bool& target, std::string help);
Option text_option(std::string name, std::string value, std::string& target, std::string help);
/// May be given many times.
Option list_option(std::string name, std::string value, std::vector<std::string>& target,
                   std::string help);
Option required(Option option);
/// Also adds `--name=value` to `words` when it is read, for a command that repeats this one.
Option remembered(Option option, std::vector<std::string>& words);

/// A report's file, which is refused at once if it cannot be written.
Option output_option(std::string name, Output& target, std::string help);
Option json_option(Output& target);
Option junit_option(Output& target);

/// Sets `target` to its default, the number of cores.
Option jobs_option(int& target);

/// Loads each library as it is read, and adds its path to `paths`. Declare it before any argument
/// whose reading looks an algorithm up.
Option plugin_option(std::vector<std::string>& paths);

/// Prints a command's text for people: to standard output, or to standard error if one of `outputs`
/// goes there.
void print_text(std::string_view text, std::initializer_list<const Output*> outputs = {});

}  // namespace collsim::cli
