#include "collsim/scenarios/scenario.hpp"

#include <algorithm>
#include <unordered_set>

#include <fmt/core.h>

#include "collsim/core/call/switch_use.hpp"
#include "collsim/platform/fabric.hpp"
#include "collsim/platform/key_error.hpp"
#include "collsim/scenarios/key_effects.hpp"
#include "collsim/scenarios/keys.hpp"
#include "collsim/scenarios/read_platform.hpp"
#include "collsim/scenarios/read_point.hpp"
#include "collsim/scenarios/read_workload.hpp"
#include "collsim/support/mix.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::scenarios {
namespace {

using platform::NodeId;
using platform::Placement;

/// LogGOPS has no links, so this star only numbers the hosts.
constexpr std::string_view loggops_hosts =
    R"({"topology": "star", "bandwidth": "1GB/s", "latency": 0})";

bool has_value(const Coordinate& coordinate, const std::string& expected) {
  if (coordinate.text == expected) return true;
  try {
    if (coordinate.key == "collective")
      return coordinate.text == name_of(parse_collective(expected));
    return coordinate.is_json && coordinate.text == std::to_string(parse_size(expected).value);
  } catch (const InputError&) {
    return false;
  }
}

/// The scenario as the chosen variant patches it.
Value read_variant(const Value& root, Sweep& sweep, Point& point) {
  root.allow_keys(keys::scenario);
  const auto variants = root.find("variants");
  if (!variants) return root;
  if (variants->member_count() == 0) variants->fail("it is empty; add a variant, or remove it");
  const auto [name, patch] = variants->member(sweep.choose(variants->member_count()));
  if (name.empty()) patch.fail("a variant needs a name");
  patch.allow_keys(keys::scenario);
  if (const auto nested = patch.find("variants")) nested->fail("a variant cannot have variants");
  point.variant = name;
  sweep.record({"variant", name});
  return patch.over(root);
}

/// One point, and where its values came from.
class Reading {
 public:
  Reading(const Value& root, Sweep& sweep, Files& files, const Overrides& overrides)
      : scenario_{read_variant(root, sweep, point_), sweep} {
    try {
      read(files, overrides);
    } catch (const LocatedError& error) {
      const std::string_view message = error.what();
      if (sweep.path().empty() || point_.variant.empty() || sweep.path()[0] == 0 ||
          message.contains(": /variants/")) {
        throw;
      }
      throw LocatedError{fmt::format("{} (in the variant \"{}\")", message, point_.variant)};
    }
    point_.coordinates = sweep.coordinates();
  }

  void record_key_effects(KeyEffects& effects) const {
    effects.add_point(point_, scenario_.object(), *given_platform_);
  }

  Point take_point() { return std::move(point_); }

  [[noreturn]] void refuse_platform(std::string_view pointer, std::string_view problem) const {
    platform_->fail(pointer, problem);
  }

  std::vector<NodeId> place(const Placement& placement, NodeId hosts) const {
    try {
      return point_.hosts_of_ranks(placement, hosts);
    } catch (const platform::KeyError& error) {
      refuse_placement(error);
    }
  }

  [[noreturn]] void refuse_placement(const platform::KeyError& error) const {
    const bool has_groups = error.key() == "/ranks" && point_.spec.second_group > 0;
    scenario_.fail(has_groups ? "/groups" : error.key(), error.problem());
  }

 private:
  void read(Files& files, const Overrides& overrides) {
    const auto given = scenario_.one("platform");
    if (!given) {
      scenario_.object().fail_for_lack_of(
          "platform", R"({"topology": "star", "bandwidth": "100Gbps", "latency": "500ns"})");
    }
    given_platform_ = given;
    const bool has_only_loggops = given->find("loggops") && !given->beneath() &&
                                  !given->find("topology") && !given->find("preset") &&
                                  !given->find("file");
    platform_.emplace(
        has_only_loggops ? given->over(Value{files.built_in("loggops", loggops_hosts)}) : *given,
        scenario_, files);
    if (overrides.model) {
      point_.model = *overrides.model;
    } else if (const auto model = scenario_.one("model")) {
      point_.model = model->parse(sim::model_named);
    } else {
      point_.model = platform_->get_default_model().value_or(point_.model);
    }
    std::uint64_t seed = 0;
    scenario_.read("seed", seed);
    point_.placement.seed = point_.arrivals.seed = point_.noise.seed = seed;

    const HostNames names =
        platform_->has_named_hosts() ? HostNames::from_file : HostNames::numbered;
    point_.placement.ranks_per_node = platform_->get_default_ranks_per_node();
    read_workload(scenario_, files, point_);
    read_ranks(scenario_, files, names, point_);
    read_communicators(scenario_, point_);
    point_.platform = platform_->description(
        (point_.processes() - 1) / point_.placement.ranks_per_node + 1, seed);
    apply_loggops_model(has_only_loggops);
    number_site_hosts();
    find_shared_nodes();
    read_timing(scenario_, point_);
    if (point_.workload) {
      complete_workload(scenario_, files, point_);
      if (overrides.workload_calls) sweep_workload_calls(scenario_, overrides, point_);
    } else {
      read_call(scenario_, point_);
      find_switches();
    }
    if (overrides.algorithms) sweep_algorithms(overrides);
  }

  /// The model's overheads and eager limit replace the platform's.
  void apply_loggops_model(bool has_only_loggops) {
    if (point_.model != sim::Model::loggops) {
      if (!has_only_loggops) return;
      scenario_.fail("/platform",
                     R"(add a "topology", or choose "model": "loggops", which needs none)");
    }
    const platform::LogGops& model = point_.platform.loggops;
    platform::HostCosts& costs = point_.platform.costs;
    costs.send_overhead = costs.receive_overhead = model.overhead;
    costs.eager_limit = model.eager_limit;
  }

  void sweep_algorithms(const Overrides& overrides) {
    const auto choices = scenario_.object().blame([&] { return overrides.algorithms(point_); });
    point_.spec.selection = choices[scenario_.sweep().choose(choices.size())];
    scenario_.sweep().record({"algorithm", to_string(point_.spec.selection)});
  }

  /// Unlike an XML file's, a site's host names are known before the platform is built.
  void number_site_hosts() {
    const auto* const site = std::get_if<platform::SiteFabric>(&point_.platform.topology);
    if (site == nullptr || point_.placement.names.empty()) return;
    try {
      point_.placement = number_hosts(point_.placement, site->list_host_names());
    } catch (const platform::KeyError& error) {
      refuse_placement(error);
    }
  }

  void find_switches() {
    CollectiveSpec& spec = point_.spec;
    const std::optional<NodeId> hosts = host_count(point_.platform);
    if (!hosts || !needs_switch_tree(spec)) return;
    spec = make_specs(spec, point_.platform, place(point_.placement, *hosts)).front();
  }

  /// Which ranks share a node does not depend on which hosts are drawn for them.
  void find_shared_nodes() {
    Placement placement = point_.placement;
    if (placement.policy == Placement::Policy::random) placement.policy = Placement::Policy::block;
    const NodeId hosts = host_count(point_.platform).value_or(platform::max_hosts);
    const bool may_share =
        placement.ranks_per_node > 1 || placement.policy == Placement::Policy::list;
    // Placing every rank of every point would make a sweep over ranks quadratic.
    if (!may_share && point_.processes() <= hosts) return;
    auto nodes = place(placement, hosts);
    if (may_share) {
      nodes.resize(point_.spec.ranks());
      point_.spec.nodes = std::move(nodes);
    }
  }

  Point point_;
  Section scenario_;
  std::optional<Value> given_platform_;
  std::optional<PlatformReader> platform_;
};

}  // namespace

void PointFilter::add(std::string_view condition) {
  const auto [key, value] = cut(condition, '=');
  if (key.size() == condition.size()) throw InputError{"write KEY=VALUE, as in algorithm=ring"};
  conditions_.push_back({std::string{key}, std::string{value}});
}

bool PointFilter::admits(const Coordinates& coordinates) const {
  return std::ranges::all_of(conditions_, [&](const Coordinate& condition) {
    const auto found = std::ranges::find(coordinates, condition.key, &Coordinate::key);
    return found != coordinates.end() && std::ranges::any_of(conditions_, [&](const auto& other) {
             return other.key == condition.key && has_value(*found, other.text);
           });
  });
}

struct Scenario::State {
  State(const std::string& path, Overrides changes)
      : document{files.document(path)}, overrides{std::move(changes)} {}

  Reading read(Sweep::Path path) {
    sweep.start(std::move(path));
    return {Value{document}, sweep, files, overrides};
  }

  Files files;
  const Document& document;
  Overrides overrides;
  Sweep sweep;
  std::string name;
  std::vector<Sweep::Path> paths;
  KeyEffects key_effects;
  bool may_have_faults = false;
};

Scenario::Scenario(const std::string& path, Overrides overrides)
    : state_{std::make_unique<State>(path, std::move(overrides))} {
  State& state = *state_;
  const Value root{state.document};
  std::unordered_set<std::string> seen;
  std::size_t readings = 0;
  for (std::optional<Sweep::Path> next{std::in_place}; next; next = state.sweep.next_path()) {
    Reading reading = state.read(*next);
    reading.record_key_effects(state.key_effects);
    const Point point = reading.take_point();
    state.may_have_faults |= point.spec.chain && !point.spec.chain->text().faults.empty();
    const Coordinates& coordinates = point.coordinates;
    if (++readings > max_points || state.sweep.least_points() > max_points) {
      root.fail(
          fmt::format("the sweep has more points than the limit of {}; shorten a list, or "
                      "split the study",
                      max_points));
    }
    if (state.overrides.only.admits(coordinates) && seen.insert(to_string(coordinates)).second) {
      state.paths.push_back(state.sweep.path());
    }
  }
  if (state.paths.empty()) {
    const std::string swept = to_string(state.sweep.coordinates());
    root.fail(fmt::format("no point has {}; {}", to_string(state.overrides.only.conditions()),
                          swept.empty() ? "nothing is swept" : "the last one has " + swept));
  }
  if (const auto name = root.find("name")) state.name = name->text();
}

Scenario::~Scenario() = default;

const std::string& Scenario::path() const { return state_->document.path(); }
std::vector<std::string> Scenario::files() const { return state_->files.paths(); }
const std::string& Scenario::text() const { return state_->document.text(); }
const std::string& Scenario::name() const { return state_->name; }
std::size_t Scenario::size() const { return state_->paths.size(); }

std::vector<std::string> Scenario::list_keys_without_effect() const {
  return state_->key_effects.list_keys_without_effect();
}

bool Scenario::may_have_faults() const { return state_->may_have_faults; }

std::uint64_t Scenario::digest() const {
  const auto& [model, only, algorithms, workload_calls] = state_->overrides;
  return mix(state_->files.digest(),
             digest_of(fmt::format("{} {} {}", size(), model ? name_of(*model) : "",
                                   to_string(only.conditions()))));
}

Point Scenario::point(std::size_t index) const {
  Point point = state_->read(state_->paths[index]).take_point();
  point.index = index;
  return point;
}

std::vector<NodeId> Scenario::place(const Point& point, const platform::Fabric& fabric) const {
  try {
    return point.hosts_of_ranks(number_hosts(point.placement, fabric), fabric.host_count());
  } catch (const platform::KeyError& error) {
    state_->read(state_->paths[point.index]).refuse_placement(error);
  }
}

void Scenario::refuse_platform(const Point& point, std::string_view pointer,
                               std::string_view problem) const {
  state_->read(state_->paths[point.index]).refuse_platform(pointer, problem);
}

}  // namespace collsim::scenarios
