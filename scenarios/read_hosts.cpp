#include "collsim/scenarios/read_hosts.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include <fmt/core.h>

#include "collsim/scenarios/host_file.hpp"
#include "collsim/scenarios/point.hpp"
#include "collsim/support/range.hpp"
#include "collsim/support/text.hpp"

namespace collsim::scenarios {
namespace {

using platform::NodeId;

/// Appends a host to a placement once for each of its slots.
class HostList {
 public:
  HostList(HostNames naming, platform::Placement& placement)
      : naming_{naming}, placement_{placement} {}

  void add_line(std::string_view line) {
    for (const HostEntry& entry : parse_host_line(line)) add_entry(entry);
  }

  void add_entry(const HostEntry& entry) {
    const std::optional<std::string_view> number = get_number_text(entry.name);
    // Which ranks share a node must be known before the platform's hosts are.
    if (!placement_.hosts.empty() && number.has_value() != indices_.empty()) {
      throw InputError{fmt::format(
          R"("{:.100}" mixes names and numbers; give all hosts by name, or all by number)",
          entry.name)};
    }
    has_slot_counts_ = has_slot_counts_ || entry.slots.has_value();
    if (!number) return append(get_name_index(entry.name), entry.slots.value_or(1));
    if (!is_range(*number)) return append(parse_int(*number), entry.slots.value_or(1));
    for (const Count host : expand_range(*number, NumberKind::count, max_ranks))
      append(static_cast<NodeId>(std::min<Count>(host, platform::max_hosts)), 1);
  }

  /// Turns slots into whole nodes if `ranks_per_node` is given or all hosts have as many.
  void group_slots(bool has_ranks_per_node) {
    std::vector<NodeId>& slots = placement_.hosts;
    std::unordered_set<NodeId> seen;
    std::vector<NodeId> hosts;
    std::ranges::copy_if(slots, std::back_inserter(hosts),
                         [&seen](NodeId host) { return seen.insert(host).second; });
    if (hosts.size() == slots.size() && !has_slot_counts_) return;
    if (!has_ranks_per_node) {
      const std::size_t share = slots.size() / hosts.size();
      bool is_uniform = share * hosts.size() == slots.size();
      for (std::size_t slot = 0; is_uniform && slot < slots.size(); ++slot)
        is_uniform = slots[slot] == hosts[slot / share];
      placement_.ranks_per_node = is_uniform ? static_cast<int>(share) : 1;
      if (!is_uniform) return;
    }
    slots = std::move(hosts);
  }

 private:
  /// Of `7`, `0..15`, or `host7` on a platform that has no names of its own.
  std::optional<std::string_view> get_number_text(std::string_view name) const {
    constexpr std::string_view prefix = "host";
    if (is_range(name)) return name;
    if (naming_ == HostNames::numbered && name.size() > prefix.size() &&
        equal_ignoring_case(name.substr(0, prefix.size()), prefix)) {
      name.remove_prefix(prefix.size());
    } else if (name.find_first_not_of("-.0123456789") == std::string_view::npos &&
               std::ranges::count(name, '.') < 2) {
      return name;  // Including -1 and 1.5, which are refused, but not an IP address.
    }
    if (name.find_first_not_of("0123456789") == std::string_view::npos) return name;
    return std::nullopt;
  }

  /// A platform without names gives its hosts to the names in the order of their first appearance.
  NodeId get_name_index(const std::string& name) {
    const auto [entry, is_new] = indices_.emplace(name, static_cast<NodeId>(indices_.size()));
    if (is_new && naming_ == HostNames::from_file) placement_.names.push_back(name);
    return entry->second;
  }

  void append(NodeId host, int slots) {
    if (std::ssize(placement_.hosts) + slots > max_ranks)
      throw InputError{fmt::format("more hosts and slots than the limit of {}", max_ranks)};
    placement_.hosts.insert(placement_.hosts.end(), slots, host);
  }

  HostNames naming_;
  platform::Placement& placement_;
  std::unordered_map<std::string, NodeId> indices_;
  bool has_slot_counts_ = false;
};

void read_host_file(const std::string& path, std::string_view text, HostList& list) {
  for (int number = 1; !text.empty(); ++number) {
    const auto [line, rest] = cut(text, '\n');
    text = rest;
    try {
      list.add_line(line);
    } catch (const InputError& error) {
      throw LocatedError{fmt::format("{}: line {}: {:.300}", path, number, error.what())};
    }
  }
}

}  // namespace

void read_hosts(const Value& given, Files& files, HostContext context,
                platform::Placement& placement) {
  HostList list{context.names, placement};
  if (given.is_text()) {
    given.blame([&] { read_host_file(given.path(), files.text(given.path()), list); });
    list.group_slots(context.has_ranks_per_node);
    return;
  }
  for (std::size_t i = 0; i < given.length(); ++i) {
    const Value entry = given[i];
    if (!entry.is_text() && !entry.is_number()) entry.fail("expected a host's name or number");
    entry.blame([&] { list.add_entry({entry.is_text() ? entry.text() : entry.json()}); });
  }
}

}  // namespace collsim::scenarios
