#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "collsim/platform/topology/site/site_graph.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/hostlist.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"

namespace collsim::platform {
namespace {

struct SlurmSwitch {
  std::string name;
  std::vector<std::string> nodes;
  std::vector<std::string> children;
  int line = 0;
};

/// Splits off the next line without its comment. A backslash continues it on the following one.
std::string take_logical_line(std::string_view& text, int& line_count) {
  std::string joined;
  while (!text.empty()) {
    const auto [line, rest] = cut(text, '\n');
    text = rest;
    ++line_count;
    joined += trim(cut(line, '#').first);
    if (!joined.ends_with('\\')) break;
    joined.pop_back();
    // Without its indentation, the next line continues a list only after a comma.
    if (!joined.ends_with(',')) joined += ' ';
  }
  std::ranges::replace(joined, '\t', ' ');
  std::erase(joined, '"');
  return joined;
}

/// Splits at spaces, except those beside an equals sign or a comma.
std::vector<std::string> split_settings(std::string_view line) {
  std::vector<std::string> settings;
  for (const std::string_view word : split(line, ' ')) {
    const bool is_continuation =
        !settings.empty() && (word.starts_with('=') || word.starts_with(',') ||
                              (!word.contains('=') &&
                               (settings.back().ends_with('=') || settings.back().ends_with(','))));
    if (!is_continuation) settings.emplace_back();
    settings.back() += word;
  }
  return settings;
}

SlurmSwitch parse_switch_line(std::string_view line, std::size_t max_names) {
  static constexpr std::array<std::string_view, 4> known_keys{"SwitchName", "Nodes", "Switches",
                                                              "LinkSpeed"};
  SlurmSwitch entry;
  std::set<std::size_t> seen_keys;
  for (const std::string& setting : split_settings(line)) {
    const auto [key, value] = cut(setting, '=');
    if (equal_ignoring_case(key, "BlockName")) {
      throw InputError{"topology/block describes no switches; give a file for topology/tree"};
    }
    if (equal_ignoring_case(key, "Include")) {
      throw InputError{"Include is not supported; paste the included file here"};
    }
    if (value.empty()) throw InputError{fmt::format("\"{:.80}\" is not Key=value", setting)};
    const std::size_t index = index_of_name("key", key, known_keys);
    if (!seen_keys.insert(index).second) throw InputError{fmt::format("{} is given twice", key)};
    // LinkSpeed has no unit, and Slurm ignores it too.
    if (index == 0) entry.name = value;
    if (index == 1) entry.nodes = expand_hostlist(value, max_names);
    if (index == 2) entry.children = expand_hostlist(value, max_names);
  }
  if (entry.name.empty()) throw InputError{"SwitchName= is missing"};
  if (entry.nodes.empty() && entry.children.empty()) {
    throw InputError{fmt::format("switch \"{}\" has neither Nodes= nor Switches=", entry.name)};
  }
  for (std::vector<std::string>* const names : {&entry.nodes, &entry.children}) {
    std::ranges::sort(*names);
    names->erase(std::ranges::unique(*names).begin(), names->end());
  }
  return entry;
}

}  // namespace

SiteGraph parse_slurm_topology(const std::string& path, std::string_view text) {
  SiteGraphBuilder builder{path};
  std::vector<SlurmSwitch> entries;
  std::map<std::string, int> definition_lines;
  std::size_t cable_count = 0;
  for (int line_count = 0; !text.empty();) {
    const int line = line_count + 1;
    const std::string settings = take_logical_line(text, line_count);
    if (trim(settings).empty()) continue;
    try {
      entries.push_back(parse_switch_line(settings, max_site_cables));
    } catch (const InputError& error) {
      builder.fail(line, error.what());
    }
    SlurmSwitch& entry = entries.back();
    entry.line = line;
    if (const auto [first, is_new] = definition_lines.emplace(entry.name, line); !is_new) {
      builder.fail(line, fmt::format("switch \"{}\" is already defined on line {}", entry.name,
                                     first->second));
    }
    cable_count += entry.nodes.size() + entry.children.size();
    if (cable_count > max_site_cables) {
      builder.fail(line, fmt::format("the fabric exceeds the limit of {} cables", max_site_cables));
    }
  }
  for (const SlurmSwitch& entry : entries) {
    builder.add_switch(entry.name);
    for (const std::string& host : entry.nodes) {
      builder.add_host_cable(host, entry.name, entry.name, 0, entry.line);
    }
    for (const std::string& child : entry.children) {
      if (child == entry.name)
        builder.fail(entry.line, fmt::format("switch \"{}\" lists itself", child));
      if (!definition_lines.contains(child)) {
        builder.fail(entry.line, fmt::format("switch \"{}\" has no SwitchName= line", child));
      }
      builder.add_switch_cable(child, entry.name, 0);
    }
  }
  return builder.build();
}

}  // namespace collsim::platform
