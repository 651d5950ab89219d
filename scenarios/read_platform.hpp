#pragma once

#include "collsim/platform/description.hpp"
#include "collsim/scenarios/sweep.hpp"
#include "collsim/sim/network/model.hpp"
#include "collsim/support/json/files.hpp"

namespace collsim::scenarios {

/// Reads the value of a scenario's `platform`: an object, a preset's name or a file's path.
class PlatformReader {
 public:
  PlatformReader(const Value& given, const Section& scenario, Files& files);

  /// A star that does not say how many hosts it has gets `hosts_needed`, and ECMP routing with no
  /// seed of its own gets `default_seed`.
  platform::Description description(int hosts_needed, std::uint64_t default_seed = 0) const;

  bool is_xml() const { return std::holds_alternative<platform::XmlFile>(description_.topology); }
  /// Whether a file names the hosts.
  bool has_named_hosts() const {
    return is_xml() || std::holds_alternative<platform::SiteFabric>(description_.topology);
  }

  /// A rank is a GPU, if there are any, and a job fills its nodes.
  int get_default_ranks_per_node() const { return description_.gpu ? description_.gpu->count : 1; }

  /// The model that an XML file names.
  std::optional<sim::Model> get_default_model() const { return default_model_; }

  /// Blames a key of the platform, such as "/down/1".
  [[noreturn]] void fail(std::string_view pointer, std::string_view problem) const {
    section_.fail(pointer, problem);
  }

 private:
  /// The keys of `given` over those of the presets and files that it builds on.
  Value resolve(const Value& given, const Section& scenario, Files& files, int depth);
  Value load(const Value& name, const Section& scenario, Files& files, int depth);
  /// Makes the file that `name` gives the topology, if it is a site's fabric file.
  bool load_site_fabric(const Value& name, Files& files);
  void read_site_fabric(platform::SiteFabric& site);

  /// A preset's protocol costs give way to `size_factors`, which describe the same effects.
  void drop_replaced_preset_costs();

  platform::Description description_;
  std::optional<sim::Model> default_model_;
  std::optional<Value> preset_;  ///< The one that `section_` builds on.
  Section section_;
  bool sizes_itself_ = false;
  bool has_routing_seed_ = false;
};

bool is_preset(std::string_view name);

/// A platform on its own: a preset's name, or the path of a JSON or XML file. Throws InputError.
platform::Description read_platform(const std::string& name_or_path, int hosts_needed);

}  // namespace collsim::scenarios
