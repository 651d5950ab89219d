#include "collsim/scenarios/read_platform.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/format.h>
#include <unistd.h>

#include "collsim/platform/validate.hpp"
#include "collsim/results/results_json.hpp"
#include "collsim/scenarios/keys.hpp"
#include "collsim/scenarios/read_fields.hpp"
#include "collsim/scenarios/read_xml_config.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"

namespace collsim::scenarios {
namespace {

using namespace platform;

constexpr int max_bases = 8;

struct Preset {
  std::string_view file;
  std::string_view text;

  std::string_view name() const { return cut(file, '.').first; }
};

const std::initializer_list<Preset> presets{
#include "presets.inc"
};

struct TopologyReader {
  std::string_view name;
  std::vector<std::string_view> keys;
  Topology (*read)(const Section&);
};

template <class Shape>
void add_topology_reader(std::vector<TopologyReader>& readers) {
  if constexpr (requires { Shape::name; }) {
    readers.push_back({Shape::name, list_keys<Shape>(), [](const Section& section) -> Topology {
                         Shape shape;
                         FieldReader{section}.read_fields(shape);
                         return shape;
                       }});
  }
}

/// One for each alternative of `Topology` that has a name.
std::span<const TopologyReader> get_topology_readers() {
  static const auto all_readers = []<class... Shapes>(const std::variant<Shapes...>&) {
    std::vector<TopologyReader> readers;
    (add_topology_reader<Shapes>(readers), ...);
    return readers;
  }(Topology{});
  return all_readers;
}

std::span<const std::string_view> get_platform_keys() {
  static const auto all_keys = [] {
    std::vector<std::string_view> joined{std::from_range, keys::any_platform};
    joined.append_range(list_keys<Description>());
    joined.emplace_back("uplink_cables");
    for (const TopologyReader& reader : get_topology_readers()) joined.append_range(reader.keys);
    return joined;
  }();
  return all_keys;
}

/// Another topology's key is a mistake, unless the topology is swept or has been patched since.
void refuse_foreign_keys(const Value& object, const TopologyReader* chosen) {
  for (const TopologyReader& reader : get_topology_readers()) {
    for (const std::string_view key : reader.keys) {
      if (chosen != nullptr && std::ranges::contains(chosen->keys, key)) continue;
      const auto value = object.find(key);
      if (!value || object.is_set_later("topology", key)) continue;
      value->fail(
          fmt::format("this key is for a {}, and the platform is {}; remove it", reader.name,
                      chosen != nullptr ? fmt::format("a {}", chosen->name) : "an XML file"));
    }
  }
}

Topology read_topology(const Section& section) {
  const bool is_swept = section.object().at("topology", "\"fat_tree\"").is_list();
  const auto name = section.one("topology");
  if (!name) section.fail("/topology", "name a topology in every entry");
  const auto readers = get_topology_readers();
  std::vector<std::string_view> names(readers.size());
  std::ranges::transform(readers, names.begin(), &TopologyReader::name);
  const TopologyReader& reader = readers[name->choice("topology", names)];
  if (!is_swept) refuse_foreign_keys(section.object(), &reader);
  return reader.read(section);
}

/// Reads a policy's name or an object. Returns whether it has a seed of its own.
bool read_routing(const Section& platform, Routing& routing) {
  const auto given = platform.one("routing");
  if (!given) return false;
  if (!given->is_object()) {
    routing.policy = FieldReader::parse_routing_policy(*given);
    return false;
  }
  given->allow_keys(list_keys<Routing>());
  FieldReader{platform.inner("routing", *given)}.read_fields(routing);
  return given->find("seed").has_value();
}

}  // namespace

PlatformReader::PlatformReader(const Value& given, const Section& scenario, Files& files)
    : section_{scenario.inner("platform", resolve(given, scenario, files, 0))} {
  const Value& object = section_.object();
  if (object.is_object()) object.allow_keys(get_platform_keys());
  if (is_xml()) {
    if (object.find("topology"))
      fail("/topology", "an XML file defines its topology; remove this key");
    refuse_foreign_keys(object, nullptr);
  } else if (!std::holds_alternative<SiteFabric>(description_.topology)) {
    description_.topology = read_topology(section_);
    sizes_itself_ = std::holds_alternative<Star>(description_.topology) && !object.find("hosts");
    object.at("bandwidth", "\"100Gbps\"");
    object.at("latency", "\"500ns\"");
  }
  description_.visit_fields([this]<class Member>(Field field, Member& member) {
    if constexpr (std::is_same_v<Member, Routing>) {
      has_routing_seed_ = read_routing(section_, member);
    } else {
      FieldReader{section_}.read(field.key, member);
    }
  });
  drop_replaced_preset_costs();
  if (auto* const site = std::get_if<SiteFabric>(&description_.topology)) {
    read_site_fabric(*site);
  } else if (const auto cables = object.find("uplink_cables")) {
    cables->fail(R"(this key is for a fabric file; a fat_tree has "parallel")");
  }
}

void PlatformReader::drop_replaced_preset_costs() {
  const Value& object = section_.object();
  const auto is_replaced = [&](std::string_view key) {
    const auto value = object.find(key);
    const auto preset_value = preset_ ? preset_->find(key) : std::nullopt;
    return value && preset_value && value->address() == preset_value->address() &&
           object.is_set_later("size_factors", key);
  };
  if (is_replaced("handshake")) description_.handshake = {};
  if (is_replaced("protocols")) description_.protocols.clear();
}

Value PlatformReader::resolve(const Value& given, const Section& scenario, Files& files,
                              int depth) {
  if (depth > max_bases) given.fail("the platform files refer to each other in a cycle");
  if (given.is_text()) return load(given, scenario, files, depth);
  given.allow_keys(get_platform_keys());
  const Section section = scenario.inner("platform", given);
  auto base = section.one("preset");
  if (const auto file = base ? section.one("file") : std::nullopt) {
    if (!load_site_fabric(*file, files)) {
      given.fail(
          R"(give "preset" or "file", not both, unless the file is Slurm's topology.conf or )"
          "the output of ibnetdiscover");
    }
  }
  if (!base) base = section.one("file");
  // A variant that changes a few keys of a platform given by name means to keep the rest.
  if (!base && !given.find("topology")) base = given.beneath();
  if (base && base->is_list()) base = section.sweep().pick("platform", *base);
  return base ? given.over(resolve(*base, scenario, files, depth + 1)) : given;
}

Value PlatformReader::load(const Value& name, const Section& scenario, Files& files, int depth) {
  const std::string text = name.text();
  std::vector<std::string_view> names;
  for (const Preset& preset : presets) {
    names.push_back(preset.name());
    if (!equal_ignoring_case(text, preset.name())) continue;
    const Value root{files.built_in(fmt::format("preset {}", preset.name()), preset.text)};
    preset_ = root;
    return resolve(root, scenario, files, depth + 1);
  }
  const std::string path = name.path();
  if (text.find_first_of("./") == std::string::npos && access(path.c_str(), F_OK) != 0) {
    name.fail(fmt::format("\"{}\" is neither a preset nor a file; {}", text, suggest(text, names)));
  }
  if (trim(name.blame([&]() -> std::string_view { return files.text(path); })).starts_with('<')) {
    const XmlFile file{path, files.share_text(path)};
    description_.topology = file;
    default_model_ = name.blame([&] { return read_xml_config(file, description_); });
    return name;
  }
  if (load_site_fabric(name, files)) return name;
  return resolve(Value{files.document(path)}, scenario, files, depth + 1);
}

bool PlatformReader::load_site_fabric(const Value& name, Files& files) {
  return name.blame([&] {
    if (!is_site_fabric(files.text(name.path()))) return false;
    // smpirun reads it again, in another directory.
    const SiteFabric site{std::filesystem::absolute(name.path())};
    site.validate();
    description_.topology = site;
    return true;
  });
}

void PlatformReader::read_site_fabric(SiteFabric& site) {
  const Value& object = section_.object();
  if (!object.find("bandwidth")) {
    object.fail(R"(a fabric file gives only the wiring; write {"preset": "hdr", "file": FILE}, or )"
                R"(add "bandwidth" and "latency")");
  }
  object.at("latency", "\"500ns\"");
  const auto is_overridden = [&](std::string_view key) {
    return !object.find(key) || object.is_set_later("file", key);
  };
  std::vector<std::string_view> shape_keys{"topology"};
  for (const TopologyReader& reader : get_topology_readers()) shape_keys.append_range(reader.keys);
  for (const std::string_view key : shape_keys) {
    if (!is_overridden(key))
      object.find(key)->fail("the fabric file gives the wiring; remove this key");
  }
  section_.read("uplink_cables", site.uplink_cables);
  if (is_overridden("nics") && site.count_typical_adapters() > 1) {
    description_.nics = site.count_typical_adapters();
  }
}

Description PlatformReader::description(int hosts_needed, std::uint64_t default_seed) const {
  Description description = description_;
  Routing& routing = description.routing;
  if (routing.policy == Routing::Policy::ecmp && !has_routing_seed_) routing.seed = default_seed;
  if (sizes_itself_) description.topology = Star{hosts_needed};
  try {
    validate(description);
  } catch (const KeyError& error) {
    fail(error.key(), error.problem());
  }
  return description;
}

bool is_preset(std::string_view name) {
  return std::ranges::any_of(
      presets, [name](const Preset& preset) { return equal_ignoring_case(name, preset.name()); });
}

Description read_platform(const std::string& name_or_path, int hosts_needed) {
  Files files;
  Sweep sweep;
  const Value name{files.built_in("platform", json_string(name_or_path))};
  const PlatformReader reader{name, Section{name, sweep}, files};
  if (sweep.next_path()) {
    name.fail(
        fmt::format("{} sweeps {}; give one value", name_or_path, sweep.coordinates()[0].key));
  }
  return reader.description(hosts_needed);
}

}  // namespace collsim::scenarios
