#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>

#include "collsim/platform/topology/site/site_graph.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::platform {
namespace {

/// A node's identifier, such as "S-0002c902004b0918", and a port number.
using PortId = std::pair<std::string, int>;

struct DumpNode {
  std::string description;
  /// Of its record, or zero if it is only mentioned as a peer.
  int line = 0;
};

struct DumpCable {
  PortId peer;
  double rate = 0;
  int line = 0;
};

bool is_switch_id(std::string_view id) { return id.starts_with("S-"); }

std::optional<std::string_view> find_between(std::string_view text, char open, char close) {
  const std::string_view rest = cut(text, open).second;
  if (!rest.contains(close)) return std::nullopt;
  return cut(rest, close).first;
}

/// From a word such as "4xHDR" after the comment's description, in Gb/s of data. Zero if absent.
double parse_link_rate(std::string_view comment) {
  static constexpr auto lane_rates =
      std::to_array<std::pair<std::string_view, double>>({{"SDR", 2},
                                                          {"DDR", 4},
                                                          {"QDR", 8},
                                                          {"FDR10", 10},
                                                          {"FDR", 13.64},
                                                          {"EDR", 25},
                                                          {"HDR", 50},
                                                          {"NDR", 100},
                                                          {"XDR", 200}});
  for (const std::string_view word : split(comment.substr(comment.rfind('"') + 1), ' ')) {
    const auto [lanes, generation] = cut(trim(word), 'x');
    const auto* const entry = std::ranges::find_if(
        lane_rates, [&](const auto& each) { return each.first == generation; });
    if (entry != lane_rates.end()) return parse_int(lanes) * entry->second;
  }
  return 0;
}

/// Whether a link's name can contain it unambiguously.
bool is_plain_name(std::string_view name) {
  return !name.empty() && name.find_first_of(" \t>=#:*") == std::string_view::npos;
}

class DumpParser {
 public:
  explicit DumpParser(const std::string& path) : builder_{path} {}

  SiteGraph parse(std::string_view text) {
    for (line_ = 1; !text.empty(); ++line_) {
      const auto [line, rest] = cut(text, '\n');
      text = rest;
      try {
        parse_line(trim(line));
      } catch (const InputError& error) {
        builder_.fail(line_, error.what());
      }
    }
    name_switches();
    for (const auto& [port, cable] : cables_) add_cable(port, cable);
    for (const auto& [id, node] : nodes_) {
      const auto next = cables_.lower_bound({id, 0});
      if (next == cables_.end() || next->first.first != id)
        add_adapter({id, 0}, "", {.line = node.line});
    }
    return builder_.build();
  }

 private:
  void parse_line(std::string_view line) {
    if (line.empty() || line.starts_with('#')) return;
    if (line.starts_with('[')) return parse_port(line);
    const std::string_view word = line.substr(0, line.find_first_of(" \t="));
    if (word == "Switch" || word == "Ca" || word == "Hca" || word == "Rt")
      return parse_record(line);
    // Attributes, the headings of --grouping, and the diagnostics of standard error.
    static constexpr auto ignored_words = std::to_array<std::string_view>(
        {"vendid", "devid", "sysimgguid", "switchguid", "caguid", "rtguid", "Chassis",
         "Non-Chassis", "Hostname:", "ibwarn:", "DR"});
    if (std::ranges::contains(ignored_words, word) || word.starts_with("src/")) return;
    throw InputError{fmt::format(
        "\"{:.60}\" is not a Switch or Ca record, a port or an attribute of ibnetdiscover", line)};
  }

  static std::string parse_id(std::string_view fields) {
    const auto id = find_between(fields, '"', '"');
    if (!id || id->size() < 3 || (*id)[1] != '-') {
      throw InputError{R"(a quoted node identifier such as "S-0002c902004b0918" is missing)"};
    }
    return std::string{*id};
  }

  static int parse_port_number(std::string_view text) {
    const auto number = find_between(text, '[', ']');
    if (!number) throw InputError{"a port number such as [1] is missing"};
    const int port = parse_int(*number);
    if (port < 1) throw InputError{fmt::format("port number {} is below 1", port)};
    return port;
  }

  void parse_record(std::string_view line) {
    const auto [fields, comment] = cut(line, '#');
    current_id_ = parse_id(fields);
    DumpNode& node = nodes_[current_id_];
    if (node.line != 0) {
      throw InputError{fmt::format("{} already has a record on line {}", current_id_, node.line)};
    }
    node.line = line_;
    if (const auto description = find_between(comment, '"', '"')) node.description = *description;
  }

  void parse_port(std::string_view line) {
    if (current_id_.empty()) throw InputError{"a port precedes the first Switch or Ca record"};
    const auto [fields, comment] = cut(line, '#');
    const std::string peer_id = parse_id(fields);
    const PortId own{current_id_, parse_port_number(fields)};
    const PortId peer{peer_id, parse_port_number(fields.substr(fields.rfind('"')))};
    DumpNode& node = nodes_[peer_id];
    if (node.description.empty()) node.description = find_between(comment, '"', '"').value_or("");
    const double rate = parse_link_rate(comment);
    connect(own, peer, rate);
    connect(peer, own, rate);
  }

  void connect(const PortId& port, const PortId& peer, double rate) {
    const DumpCable& cable = cables_.try_emplace(port, peer, rate, line_).first->second;
    if (cable.peer == peer) return;
    throw InputError{fmt::format(
        "port {} of {} leads to port {} of {}, but on line {} to port {} of {}", port.second,
        port.first, peer.second, peer.first, cable.line, cable.peer.second, cable.peer.first)};
  }

  /// A switch takes its description, or the name in "MF0;name:MQM8700/U1", if that is unique.
  void name_switches() {
    std::map<std::string, int> name_counts;
    for (const auto& [id, node] : nodes_) {
      if (!is_switch_id(id)) continue;
      const std::string name{find_between(node.description, ';', ':').value_or(node.description)};
      ++name_counts[switch_names_[id] = name];
    }
    for (auto& [id, name] : switch_names_) {
      if (name_counts[name] > 1 || !is_plain_name(name)) name = id;
      builder_.add_switch(name);
    }
  }

  void add_cable(const PortId& port, const DumpCable& cable) {
    const std::string& id = port.first;
    const std::string& peer_id = cable.peer.first;
    if (!is_switch_id(id)) {
      return add_adapter(port, is_switch_id(peer_id) ? switch_names_.at(peer_id) : "", cable);
    }
    if (nodes_.at(id).line == 0) {
      builder_.fail(cable.line,
                    fmt::format("switch {} (\"{}\") has no record; the file may be truncated", id,
                                nodes_.at(id).description));
    }
    if (is_switch_id(peer_id) && id < peer_id) {
      builder_.add_switch_cable(switch_names_.at(id), switch_names_.at(peer_id), cable.rate);
    }
  }

  /// A host's adapter is described as "node01 mlx5_0", or by its vendor if nothing has named it.
  void add_adapter(const PortId& port, const std::string& switch_name, const DumpCable& cable) {
    const std::string& description = nodes_.at(port.first).description;
    // SHARP's aggregation nodes are listed as adapters, but are parts of their switches.
    if (!port.first.starts_with("H-") || description.contains("Aggregation Node")) return;
    const auto [host, adapter] = cut(trim(description), ' ');
    const bool is_named = !host.empty() && !description.contains("Mellanox Technologies");
    builder_.add_host_cable(is_named ? std::string{host} : port.first,
                            fmt::format("{}/{}", adapter, port.second), switch_name, cable.rate,
                            cable.line);
  }

  SiteGraphBuilder builder_;
  int line_ = 0;
  std::string current_id_;
  std::map<std::string, DumpNode> nodes_;
  /// Each cable has an entry for both of its ends.
  std::map<PortId, DumpCable> cables_;
  std::map<std::string, std::string> switch_names_;
};

}  // namespace

SiteGraph parse_ibnetdiscover(const std::string& path, std::string_view text) {
  return DumpParser{path}.parse(text);
}

}  // namespace collsim::platform
