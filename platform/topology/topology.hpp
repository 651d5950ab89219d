#pragma once

#include <optional>
#include <variant>

#include "collsim/platform/topology/dragonfly.hpp"
#include "collsim/platform/topology/dragonfly_plus.hpp"
#include "collsim/platform/topology/fat_tree.hpp"
#include "collsim/platform/topology/site_fabric.hpp"
#include "collsim/platform/topology/star.hpp"
#include "collsim/platform/topology/torus.hpp"
#include "collsim/platform/topology/xml_file.hpp"

namespace collsim::platform {

/// Each alternative has `has_switches` and `visit_fields`. Each but XmlFile has `validate`,
/// `count_hosts` and `make_wiring`, which may also take the adapters of a host. These members are
/// optional:
/// - `name`, if the key `topology` selects it
/// - `apply_defaults`, which runs after its fields are read
/// - `count_host_cables`, if a host can have more than one
/// - `export_cluster`, if SimGrid has the topology
using Topology = std::variant<Star, FatTree, Dragonfly, DragonflyPlus, Torus, SiteFabric, XmlFile>;

/// Throws a KeyError unless the topology can be built.
void validate_topology(const Topology& topology);

/// Nothing for an XML file, which only SimGrid can count. The topology must be valid.
std::optional<NodeId> count_hosts(const Topology& topology);

/// The most cables that one adapter of a host has.
int count_host_cables(const Topology& topology);

/// Whether it has switches at which messages can start and end, as SHARP requires.
bool has_switches(const Topology& topology);

/// Nothing if a SimGrid <cluster> element cannot express the topology.
std::optional<ClusterAttributes> export_cluster(const Topology& topology);

}  // namespace collsim::platform
