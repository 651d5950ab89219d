#include "collsim/platform/simgrid/xml_check.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "collsim/platform/description.hpp"
#include "collsim/platform/simgrid/xml_element.hpp"
#include "collsim/platform/simgrid_option.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text_file.hpp"

namespace collsim::platform {
namespace {

// SimGrid aborts unless a program gives each station a rate, which a file cannot do.
constexpr const char* no_wifi = "Wi-Fi cannot be simulated; use a shared link";

// What SimGrid builds in about two gigabytes and two minutes.
constexpr int max_built_hosts = 1 << 18;
constexpr int max_built_cables = 1 << 20;
constexpr int max_in_built_fat_tree = 1 << 16;
constexpr int max_in_full_zone = 1 << 14;
constexpr int max_in_floyd_zone = 1 << 12;

/// SimGrid rejects any prologue but its own.
std::string with_simgrid_prologue(std::string_view text, const Element& root) {
  const auto skip_to = [&text](std::string_view mark) {
    text.remove_prefix(std::min(text.find(mark), text.size()));
  };
  for (skip_to("<"); !text.empty() && !text.starts_with("<platform"); skip_to("<"))
    skip_to(text.starts_with("<!--") ? "-->" : ">");
  return fmt::format(
      R"(<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">{}{})",
      std::string(root.GetLineNum() - 1, '\n'), text);
}

/// Blanks out each <config> but its line breaks. The scenario reader has translated its options.
std::string remove_config(std::string text) {
  const auto find_end = [&text](std::string_view mark, std::size_t start) {
    return std::min(text.find(mark, start), text.size() - mark.size()) + mark.size();
  };
  bool is_in_config = false;
  for (std::size_t start = text.find('<'); start != std::string::npos;) {
    const std::string_view tag = std::string_view{text}.substr(start);
    const std::size_t end = find_end(tag.starts_with("<!--") ? "-->" : ">", start);
    const bool opens = tag.starts_with("<config");
    const bool is_removed = is_in_config || opens;
    is_in_config = opens ? text[end - 2] != '/' : is_in_config && !tag.starts_with("</config");
    if (is_removed) {
      std::ranges::replace_if(
          std::span{text}.subspan(start, end - start), [](char each) { return each != '\n'; }, ' ');
    }
    start = text.find('<', end);
  }
  return text;
}

/// SimGrid 4 crashes on a cluster with a topology that is in no zone.
std::string enclose_bare_cluster(std::string text, const Element& root) {
  const Element* const cluster = root.FirstChildElement("cluster");
  const std::size_t end = text.rfind("</platform");
  if (cluster == nullptr || cluster->Attribute("topology") == nullptr ||
      cluster->NextSiblingElement() != nullptr || end == std::string::npos) {
    return text;
  }
  text.insert(end, "</zone>");
  return text.insert(text.find('>', text.find("<platform")) + 1,
                     R"(<zone id="collsim_root" routing="Full">)");
}

/// What is no number counts as zero, and SimGrid's parser then says what is wrong with it.
std::vector<double> numbers(std::string_view list, const char* separator = ",") {
  std::vector<double> values;
  for (const std::string& part : split(list, separator)) {
    values.push_back(std::strtod(part.c_str(), nullptr));
  }
  return values;
}

double product(const std::vector<double>& factors) {
  double result = 1;
  for (const double factor : factors) result *= factor;
  return result;
}

double cables_in_fat_tree(const std::vector<std::string>& parameters) {
  const std::vector<double> down = numbers(parameters[1]);
  const std::vector<double> up = numbers(parameters[2]);
  const std::vector<double> parallel = numbers(parameters[3]);
  double nodes = product(down);
  double cables = 0;
  for (std::size_t level = 0; level < std::min({down.size(), up.size(), parallel.size()});
       ++level) {
    cables += nodes * up[level] * parallel[level];
    nodes *= up[level] / down[level];
  }
  return cables;
}

class Checker {
 public:
  explicit Checker(std::string path) : path_{std::move(path)} {}

  void check(const Element& element) {
    const std::string_view tag = element.Name();
    if (tag == "config") return check_config(element);
    if (tag == "actor" || tag == "process") {
      refuse(element, "a platform starts no actors; remove this element");
    }
    if (tag == "zone" || tag == "AS") check_zone(element);
    if (tag == "cluster" || tag == "cabinet") check_cluster(element);
    if (tag == "host" || tag == "peer") ++hosts_;
    limit_built(element, "hosts", hosts_, max_built_hosts);
    limit_built(element, "cables", cables_, max_built_cables);
    check_amounts(element);
    if (tag == "link" && attribute(element, "latency").empty()) {
      refuse(element, R"(a link needs a latency, such as latency="0s")");
    }
    check_features(element);
    for (const auto* child = element.FirstChildElement(); child != nullptr;
         child = child->NextSiblingElement()) {
      check(*child);
    }
  }

  bool has_hosts() const { return hosts_ != 0; }
  const std::string& needs_stock_model() const { return needs_stock_model_; }
  /// Empty, or why SimGrid cannot be asked to build it.
  const std::string& too_large() const { return too_large_; }

 private:
  std::string at(const Element& element, std::string_view text) const {
    return fmt::format("{}:{}: {}", path_, element.GetLineNum(), text);
  }

  [[noreturn]] void refuse(const Element& element, std::string_view problem) const {
    throw InputError{at(element, problem)};
  }

  void limit_built(const Element& element, std::string_view what, double count, int most) {
    if (count <= most || !too_large_.empty()) return;
    too_large_ = at(element, fmt::format("more {} than the limit of {} for a platform that SimGrid "
                                         "builds; describe it in JSON, or as one plain <cluster>",
                                         what, most));
  }

  /// SimGrid takes a negative or endless amount without a word, and then gives a wrong time.
  void check_amounts(const Element& element) const {
    for (const auto* given = element.FirstAttribute(); given != nullptr; given = given->Next()) {
      const std::string_view name = given->Name();
      const auto ends_it = [name](std::string_view ending) { return name.ends_with(ending); };
      if (std::ranges::none_of(std::array{"bandwidth", "latency", "bw", "lat", "limiter_link"},
                               ends_it))
        continue;
      const double amount = std::strtod(given->Value(), nullptr);
      if (amount >= 0 && std::isfinite(amount)) continue;
      refuse(element,
             fmt::format(R"({}="{:.60}" must be a number, zero or more)", name, given->Value()));
    }
  }

  void check_config(const Element& config) const {
    for (const auto* prop = config.FirstChildElement(); prop != nullptr;
         prop = prop->NextSiblingElement()) {
      const std::string_view id = attribute(*prop, "id");
      if (classify_simgrid_option(id, attribute(*prop, "value")) != SimgridOption::unsupported)
        continue;
      refuse(*prop, fmt::format(R"(the option "{:.60}" is not supported; remove it, and choose )"
                                R"(with --model, "size_factors" and the host costs)",
                                id));
    }
  }

  void check_zone(const Element& zone) {
    constexpr std::array<std::string_view, 8> routings{
        "Full", "Floyd", "Dijkstra", "DijkstraCache", "Cluster", "Vivaldi", "Wifi", "None"};
    constexpr std::array<std::string_view, 5> member_tags{"host", "router", "zone", "AS",
                                                          "cluster"};
    try {
      const auto routing = index_of_name("routing", attribute(zone, "routing"), routings);
      if (routings[routing] == "Wifi") throw InputError{no_wifi};
      double members = 0;
      for (const auto* child = zone.FirstChildElement(); child != nullptr;
           child = child->NextSiblingElement()) {
        members += static_cast<double>(std::ranges::count(member_tags, child->Name()));
      }
      if (routings[routing] == "Full")
        limit_built(zone, "members of a Full zone", members, max_in_full_zone);
      if (routings[routing] == "Floyd")
        limit_built(zone, "members of a Floyd zone", members, max_in_floyd_zone);
    } catch (const InputError& error) {
      refuse(zone, error.what());
    }
  }

  void check_cluster(const Element& cluster) {
    double hosts = 0;
    for (const std::string& range : split(attribute(cluster, "radical"), ",")) {
      const std::vector<double> ends = numbers(range, "-");
      if (ends.back() < ends.front())
        refuse(cluster, "a range in radical must rise, as \"0-15\" does");
      // SimGrid would count on for ever.
      if (!(ends.back() < std::numeric_limits<int>::max()))
        refuse(cluster, "the numbers in radical must be below 2147483647");
      hosts += ends.back() - ends.front() + 1;
    }
    hosts_ += hosts;
    if (hosts_ > max_hosts) refuse(cluster, fmt::format("the limit is {} hosts", max_hosts));

    const double needed = check_topology(cluster).value_or(hosts);
    if (needed == hosts) return;
    refuse(cluster, fmt::format(R"(topo_parameters describe {} hosts, but radical names {}; write )"
                                R"(radical="0-{}", or change the topology)",
                                needed, hosts, needed - 1));
  }

  /// Gives its hosts, if it has a topology.
  std::optional<double> check_topology(const Element& cluster) {
    const std::string_view topology = attribute(cluster, "topology");
    const std::vector<std::string> parts = split(attribute(cluster, "topo_parameters"), ";");
    if (topology == "TORUS") {
      const std::vector<double> sides = numbers(parts[0]);
      cables_ += product(sides) * static_cast<double>(sides.size());
      return product(sides);
    }
    if (parts.size() != 4) return std::nullopt;
    if (topology == "FAT_TREE") {
      const double hosts = product(numbers(parts[1]));
      cables_ += cables_in_fat_tree(parts);
      limit_built(cluster, "hosts in a fat tree", hosts, max_in_built_fat_tree);
      return hosts;
    }
    if (topology != "DRAGONFLY") return std::nullopt;
    const auto count = [&](std::size_t level) { return numbers(parts[level]).front(); };
    if (count(0) > count(2)) {
      refuse(cluster, "a dragonfly needs at least as many routers in a chassis as it has groups");
    }
    const double routers = count(0) * count(1) * count(2);
    cables_ += routers * (count(3) + (count(1) + count(2)) / 2);
    return routers * count(3);
  }

  void check_features(const Element& element) {
    for (const char* const profile : {"bandwidth_file", "latency_file", "state_file"}) {
      if (!attribute(element, profile).empty()) note_stock_feature(element, profile);
    }
    if (std::string_view{element.Name()} == "trace_connect") {
      note_stock_feature(element, "<trace_connect>");
    }
    // Speed profiles keep the engine's clock running after the last message.
    for (const char* const profile : {"speed_file", "availability_file"}) {
      if (!attribute(element, profile).empty()) note_stock_feature(element, profile);
    }
    if (attribute(element, "sharing_policy") == "WIFI") refuse(element, no_wifi);
  }

  void note_stock_feature(const Element& element, std::string_view feature) {
    if (needs_stock_model_.empty()) needs_stock_model_ = at(element, feature);
  }

  std::string path_;
  std::string needs_stock_model_;
  std::string too_large_;
  double hosts_ = 0;
  double cables_ = 0;  ///< In clusters with a topology.
};

}  // namespace

CheckedXml check_xml(const XmlFile& file) {
  const std::string& path = file.path;
  const std::string text =
      file.text ? *file.text : read_text_file(file.copy_path.empty() ? path : file.copy_path);
  tinyxml2::XMLDocument document;
  if (document.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS) {
    throw InputError{
        fmt::format("{}:{}: this is not well-formed XML ({}); look for an unclosed "
                    "element or quote",
                    path, std::max(1, document.ErrorLineNum()), document.ErrorName())};
  }
  const Element* const root = document.RootElement();
  if (root == nullptr || std::string_view{root->Name()} != "platform") {
    throw InputError{path + R"(: a SimGrid platform is one <platform version="4.1"> element)"};
  }
  Checker checker{path};
  checker.check(*root);
  if (!checker.has_hosts()) throw InputError{path + ": the platform has no hosts"};
  std::optional<PlainCluster> plain = as_plain_cluster(*root);
  if (!plain && !checker.too_large().empty()) throw InputError{checker.too_large()};
  return {enclose_bare_cluster(remove_config(with_simgrid_prologue(text, *root)), *root),
          checker.needs_stock_model(), std::move(plain)};
}

}  // namespace collsim::platform
