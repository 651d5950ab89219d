#include "collsim/platform/simgrid/simgrid_platform.hpp"

#include <algorithm>

#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>

#include "collsim/platform/handover.hpp"
#include "collsim/platform/simgrid/computed_fabric.hpp"
#include "collsim/platform/simgrid/version_adapter.hpp"
#include "collsim/platform/simgrid/xml_wiring.hpp"

namespace collsim::platform {
namespace {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;

/// SimGrid can only multiply a latency, and ignores the weight of a transfer that has none.
constexpr Seconds negligible_latency{1e-18};

/// Holds links. SimGrid seals the zones that have hosts, and a sealed zone takes no new link.
class LinkZone final : public routing::NetZoneImpl {
 public:
  LinkZone(const Fabric& fabric, const NetZoneImpl& root)
      : NetZoneImpl{"collsim links"}, fabric_{fabric} {
    set_network_model(root.get_network_model());
  }

  /// Creates the link on first use, since a job uses few of those that a platform has.
  s4u::Link* get_link(LinkId id) {
    s4u::Link*& created = created_links_[id];
    if (created != nullptr) return created;
    const Link link = fabric_.link(id);
    // The number keeps apart links of one name.
    created = simgrid_adapter::add_link(
        *get_iface(), std::to_string(id) + ':' + fabric_.link_name(id), link.bandwidth.value);
    created->set_latency(link.latency.value);
    if (!link.shared) created->set_sharing_policy(s4u::Link::SharingPolicy::FATPIPE);
    return created->seal();
  }

 private:
  void get_local_route(const routing::NetPoint* /*from*/, const routing::NetPoint* /*to*/,
                       routing::Route* /*into*/, double* /*latency*/) override {}

  const Fabric& fabric_;
  std::unordered_map<LinkId, s4u::Link*> created_links_;
};

}  // namespace

/// A SimGrid zone that asks a fabric for its routes.
class SimgridPlatform::FabricZone final : public routing::NetZoneImpl {
 public:
  explicit FabricZone(SimgridPlatform& platform) : NetZoneImpl{"collsim"}, platform_{platform} {
    simgrid_adapter::attach_zone(*this);
    // Never freed: transfers refer to its links until the engine ends.
    link_zone_ = new LinkZone{platform.fabric_, *this};
  }

  s4u::Host* add_host(const std::string& name) {
    return zone_hosts_.emplace_back(
        simgrid_adapter::add_host(*get_iface(), name, simgrid_host_speed)
            ->set_core_count(simgrid_core_count));
  }

 private:
  void get_local_route(const routing::NetPoint* from, const routing::NetPoint* to,
                       routing::Route* into, double* latency) override {
    Fabric& fabric = platform_.fabric_;
    // A zone numbers its hosts in order of creation.
    const Route route = fabric.route(
        platform_.identify_transfer(zone_hosts_[from->id()], zone_hosts_[to->id()], {}).key);
    for (const LinkId id : route.links)
      into->link_list_.push_back(link_zone_->get_link(id)->get_impl());
    if (latency == nullptr) return;
    *latency +=
        std::max(route.latency, fabric.has_message_costs() ? negligible_latency : Seconds{}).value;
  }

  SimgridPlatform& platform_;
  LinkZone* link_zone_;
  std::vector<s4u::Host*> zone_hosts_;
};

SimgridPlatform::SimgridPlatform(const Description& description,
                                 std::span<const std::string> rank_hosts)
    : fabric_{load(description)} {
  if (is_built_from_file_) {
    apply_disturbances_to_file();
  } else {
    create_hosts(rank_hosts);
  }
  for (NodeId node = 0; node < std::ssize(hosts_); ++node)
    devices_.try_emplace(hosts_[node], Device{node});
  if (fabric_.has_message_costs()) apply_message_costs();
}

void SimgridPlatform::create_hosts(std::span<const std::string> rank_hosts) {
  simgrid_adapter::prepare_root_zone();
  // The engine owns it.
  auto* const zone = new FabricZone{*this};
  std::unordered_map<std::string, NodeId> nodes;
  for (NodeId node = 0; node < fabric_.endpoint_count(); ++node) {
    hosts_.push_back(zone->add_host(fabric_.node_name(node)));
    nodes.emplace(hosts_.back()->get_name(), node);
  }
  memory_host_ = zone->add_host(memory_host_name);

  std::vector<NodeId> rank_nodes;
  std::vector<const s4u::Host*> simgrid_hosts;
  for (const std::string& name : rank_hosts) {
    const auto own = nodes.find(name);
    const auto node = own != nodes.end() ? own : nodes.find(get_node_of_rank_host(name));
    // smpirun reports an unknown host itself.
    if (node == nodes.end()) continue;
    const s4u::Host* known = s4u::Host::by_name_or_null(name);
    rank_nodes.push_back(node->second);
    simgrid_hosts.push_back(known != nullptr ? known : zone->add_host(name));
  }
  for (const Device& device : assign_devices(rank_nodes))
    devices_.try_emplace(simgrid_hosts[device.rank], device);
  zone->seal();
}

Fabric SimgridPlatform::load(const Description& description) {
  if (auto fabric = computed_fabric(description)) return std::move(*fabric);
  auto wiring = std::make_unique<XmlWiring>(std::get<XmlFile>(description.topology),
                                            XmlWiring::Features::all);
  is_built_from_file_ = true;
  hosts_ = wiring->hosts();
  file_links_ = wiring->links();
  return {description, std::move(wiring)};
}

bool SimgridPlatform::is_on(LinkId link) const {
  return link >= file_links_.size() || file_links_[link]->is_on();
}

// A failed link is left as it is: the fabric refuses every route over it.
void SimgridPlatform::apply_disturbances_to_file() {
  for (LinkId id = 0; id < file_links_.size(); ++id) {
    const double bandwidth = fabric_.link(id).bandwidth.value;
    if (bandwidth > 0 && bandwidth != file_links_[id]->get_bandwidth()) {
      file_links_[id]->set_bandwidth(bandwidth);
    }
  }
}

s4u::CommPtr SimgridPlatform::start_transfer(const FlowKey& key, Bytes size) {
  // A factor cannot make an empty message occupy its links.
  const bool is_empty = fabric_.get_message_cost(key, size).wire_bytes == 0;
  starting_transfer_ = {key, size};
  s4u::CommPtr comm = s4u::Comm::sendto_async(host(key.source.node), host(key.destination.node),
                                              is_empty ? 0 : std::max<Count>(size.value, 1));
  if (is_empty) comm->start();
  starting_transfer_.reset();
  return comm;
}

SimgridPlatform::Transfer SimgridPlatform::identify_transfer(const s4u::Host* from,
                                                             const s4u::Host* to,
                                                             Bytes size) const {
  if (starting_transfer_) {
    Transfer transfer = *starting_transfer_;
    // The models with cross traffic also ask for the reverse route.
    if (host(transfer.key.source.node) != from)
      std::swap(transfer.key.source, transfer.key.destination);
    return transfer;
  }
  if (from == memory_host_ || to == memory_host_) {
    const Device device = devices_.at(from == memory_host_ ? to : from);
    return {{.source = device, .destination = device, .protocol = Protocol::memory}, size};
  }
  FlowKey key{devices_.at(from), devices_.at(to)};
  key.protocol = fabric_.select_protocol(key, size - smpi_header);
  return {key, size};
}

void SimgridPlatform::apply_message_costs() {
  const auto identify = [this](double size, const s4u::Host* from, const s4u::Host* to) {
    return identify_transfer(from, to, Bytes{static_cast<Count>(size)});
  };
  simgrid_adapter::set_factor_callbacks(
      [this, identify](double size, const s4u::Host* from, const s4u::Host* to, auto&&...) {
        const Transfer transfer = identify(size, from, to);
        const Route route = fabric_.route(transfer.key);
        const Seconds latency =
            fabric_.get_message_cost(transfer.key, transfer.size).get_latency(route);
        return std::max(latency, negligible_latency).value /
               std::max(route.latency, negligible_latency).value;
      },
      [this, identify](double size, const s4u::Host* from, const s4u::Host* to, auto&&...) {
        const Transfer transfer = identify(size, from, to);
        return size > 0 ? size / fabric_.get_message_cost(transfer.key, transfer.size).wire_bytes
                        : 1;
      });
}

}  // namespace collsim::platform
