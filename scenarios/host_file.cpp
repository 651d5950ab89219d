#include "collsim/scenarios/host_file.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "collsim/scenarios/point.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/hostlist.hpp"
#include "collsim/support/range.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"

namespace collsim::scenarios {
namespace {

/// The keys that give the slot count come first, then the limits. The rest do not affect placement.
constexpr auto host_attributes = std::to_array<std::string_view>(
    {"slots", "count", "cpu", "max_slots", "max-slots", "slots_max", "slots-max", "username",
     "user-name", "user_name", "user", "port", "ifhn", "binding"});
constexpr std::size_t slot_attribute_count = 3;
constexpr std::size_t limit_attribute_count = 4;

bool is_digits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

int parse_slot_count(std::string_view text) {
  const int slots = parse_int(text);
  if (slots < 1) throw InputError{fmt::format("a slot count must be at least 1, not {}", slots)};
  return slots;
}

/// Takes `node01`, `user@node01`, `node01:4` and `node01*4`.
HostEntry parse_host_word(std::string_view word) {
  word.remove_prefix(word.find('@') + 1);
  const std::size_t separator = word.find_first_of(":*");
  HostEntry entry{std::string{word.substr(0, separator)}};
  if (entry.name.empty()) throw InputError{"a host name is empty"};
  if (entry.name.starts_with('^') || entry.name.starts_with('+')) {
    throw InputError{fmt::format(
        R"("{}" {}, which is not supported; list only the names of the job's hosts)", entry.name,
        entry.name.starts_with('^') ? "excludes a host" : "is relative to an allocation")};
  }
  if (separator != std::string_view::npos)
    entry.slots = parse_slot_count(word.substr(separator + 1));
  return entry;
}

void apply_host_attribute(std::string_view word, std::vector<HostEntry>& entries) {
  const auto [key, value] = cut(word, '=');
  const std::size_t index = index_of_name("host attribute", key, host_attributes);
  if (entries.empty()) throw InputError{fmt::format("{} has no host before it", word)};
  if (index >= slot_attribute_count + limit_attribute_count) return;
  // Open MPI's "slots=0" keeps ranks off a host, such as the login node.
  const int slots = value == "0" ? 0 : parse_slot_count(value);
  for (HostEntry& entry : entries) {
    if (index < slot_attribute_count || !entry.slots) entry.slots = slots;
  }
}

/// With single spaces, and none around an equals sign.
std::string normalise_host_line(std::string_view line) {
  std::string text;
  for (const char letter : trim(cut(line, '#').first)) {
    const bool is_space = letter == ' ' || letter == '\t';
    if (letter == '=' && text.ends_with(' ')) text.pop_back();
    if (!is_space || !(text.ends_with(' ') || text.ends_with('='))) text += is_space ? ' ' : letter;
  }
  return text;
}

}  // namespace

std::vector<HostEntry> parse_host_line(std::string_view line) {
  const std::string text = normalise_host_line(line);
  if (is_range(text)) return {{text}};
  const std::vector<std::string_view> words = split(text, ' ');
  if (words.size() > 1 && words[0] == "rank" && words[1].contains('='))
    throw InputError{"this is a rankfile; list each rank's host on a line of its own instead"};
  std::vector<HostEntry> entries;
  for (const std::string_view word : words) {
    if (word.contains('=')) {
      apply_host_attribute(word, entries);
    } else if (is_digits(word) && !entries.empty() && !is_digits(entries.back().name)) {
      entries.back().slots = parse_slot_count(word);
      // Grid Engine goes on with a queue such as all.q@node01, and a processor range.
      if (words.size() == 4 && words[2].contains('@')) break;
    } else {
      for (const std::string& name : expand_hostlist(word, max_ranks))
        entries.push_back(parse_host_word(name));
      if (std::ssize(entries) > max_ranks) break;
    }
  }
  std::erase_if(entries, [](const HostEntry& entry) { return entry.slots == 0; });
  return entries;
}

}  // namespace collsim::scenarios
