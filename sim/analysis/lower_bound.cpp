#include "collsim/sim/analysis/lower_bound.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include <fmt/format.h>

#include "collsim/platform/network_failure.hpp"
#include "collsim/sim/analysis/demand.hpp"
#include "collsim/support/error.hpp"

namespace collsim::sim {
namespace {

using platform::LinkId;
using platform::NodeId;

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// Examines the cuts around one rank, the hub: the root if there is one, and otherwise rank 0.
class BoundSearch {
 public:
  BoundSearch(const CollectiveSpec& spec, std::span<const NodeId> hosts,
              const platform::Description& description, platform::Fabric& fabric)
      : spec_{spec},
        hosts_{hosts},
        description_{description},
        fabric_{fabric},
        hub_{has_root(spec.collective) ? spec.root : 0},
        hub_node_{hosts[hub_]},
        nodes_{hosts.begin(), hosts.end()},
        node_cut_{make_cut([&](EndpointId rank) { return hosts[rank] == hub_node_; })} {
    for (const platform::SizeFactor& factor : description.size_factors) {
      best_factor_.latency = std::min(best_factor_.latency, factor.latency);
      best_factor_.bandwidth = std::max(best_factor_.bandwidth, factor.bandwidth);
    }
  }

  LowerBound find_bound(std::span<const Seconds> arrivals, bool in_network) {
    for (const Seconds arrival : arrivals) raise_bound(arrival, "last arrival");
    examine_latency();
    examine_node(in_network);
    examine_subtrees();
    if (std::holds_alternative<platform::XmlFile>(description_.topology)) return bound_;
    examine_rank();
    examine_memory();
    return bound_;
  }

 private:
  /// Ranks of the hub's group on one side, and their peers on the other.
  struct Cut {
    std::vector<EndpointId> inside;
    std::vector<EndpointId> outside;
  };

  Cut make_cut(auto is_inside) const {
    const Membership membership = spec_.membership_of(hub_);
    Cut cut;
    for (Rank rank = 0; rank < membership.local.size; ++rank) {
      if (is_inside(membership.local[rank])) cut.inside.push_back(membership.local[rank]);
    }
    for (Rank rank = 0; rank < membership.remote.size; ++rank) {
      if (!is_inside(membership.remote[rank])) cut.outside.push_back(membership.remote[rank]);
    }
    return cut;
  }

  Cut make_rank_cut(EndpointId rank) const {
    return make_cut([rank](EndpointId other) { return other == rank; });
  }

  double get_demand(const Cut& cut, bool is_inbound) const {
    return is_inbound ? compute_demand(spec_, cut.outside, cut.inside)
                      : compute_demand(spec_, cut.inside, cut.outside);
  }

  std::optional<platform::Route> find_route(NodeId other, bool is_inbound) const {
    try {
      return is_inbound ? fabric_.route(other, hub_node_) : fabric_.route(hub_node_, other);
    } catch (const platform::NetworkFailure&) {
      return std::nullopt;
    } catch (const InputError&) {
      return std::nullopt;  // An XML file may lack a route that the algorithm did not need.
    }
  }

  void raise_bound(Seconds time, std::string resource) {
    if (time > bound_.time) bound_ = {time, std::move(resource)};
  }
  void raise_bound(Seconds latency, double bytes, double capacity, std::string resource) {
    if (bytes > 0 && capacity > 0)
      raise_bound(latency + Seconds{bytes / capacity}, std::move(resource));
  }

  /// Among n parties, an allreduce sends each element at least 2 (n - 1) times.
  double get_allreduce_traffic(std::size_t party_count) const {
    if (spec_.collective != Collective::allreduce || spec_.second_group > 0) return 0;
    return 2.0 * static_cast<double>(party_count - 1) * static_cast<double>(spec_.count) *
           static_cast<double>(spec_.type.size().value);
  }

  /// The same for the ranks of a job on one node, unless an NVSwitch can reduce.
  double get_inner_allreduce_traffic() const {
    const bool switch_reduces = description_.gpu && description_.gpu->nvls;
    return nodes_.size() == 1 && !switch_reduces ? get_allreduce_traffic(hosts_.size()) : 0;
  }

  /// Of the adapters that `rank_count` ranks of one node can use.
  double get_adapter_capacity(std::ptrdiff_t rank_count) const {
    if (nodes_.size() == 1) return 0;
    if (std::holds_alternative<platform::XmlFile>(description_.topology)) return unlimited;
    return fabric_.nodes().get_adapter_bandwidth().value * best_factor_.bandwidth *
           static_cast<double>(std::min<std::ptrdiff_t>(rank_count, description_.nics));
  }

  /// The latency of messages within the node, unless a detour over the network could be faster.
  Seconds get_inner_latency() const {
    const auto route = nodes_.size() == 1 ? find_route(hub_node_, false) : std::nullopt;
    return route ? route->latency : Seconds{};
  }

  void examine_latency() {
    const bool is_barrier = spec_.collective == Collective::barrier;
    if (is_barrier && spec_.ranks() > 1) raise_bound(get_inner_latency(), "latency");
    for (const EndpointId& peer : node_cut_.outside) {
      const bool is_inbound = compute_demand(spec_, node_cut_.inside, {&peer, 1}) == 0;
      if (is_inbound && !is_barrier && compute_demand(spec_, {&peer, 1}, node_cut_.inside) == 0)
        continue;
      if (const auto route = find_route(hosts_[peer], is_inbound))
        raise_bound(route->latency * best_factor_.latency, "latency");
    }
  }

  struct NodeLinks {
    /// Of a set of links of which every route to or from the hub's node takes one.
    double capacity = 0;
    Seconds min_latency{unlimited};
  };

  NodeLinks find_node_links(bool is_inbound) const {
    NodeLinks found;
    std::set<LinkId> links;
    for (const NodeId node : nodes_) {
      const auto route = node != hub_node_ ? find_route(node, is_inbound) : std::nullopt;
      if (!route) continue;
      found.min_latency = std::min(found.min_latency, route->latency * best_factor_.latency);
      const auto shared = route->shared_links();
      // Other adapters and routing policies may take cables that this route does not.
      if (shared.empty() || description_.nics > 1 ||
          description_.routing.policy != platform::Routing::Policy::static_routes) {
        found.capacity = unlimited;
      } else if (const LinkId link = is_inbound ? shared.back() : shared.front();
                 links.insert(link).second) {
        found.capacity += fabric_.link(link).bandwidth.value * best_factor_.bandwidth;
      }
    }
    return found;
  }

  void examine_node(bool in_network) {
    if (nodes_.size() == 1) return;
    const std::string resource = "adapters of " + fabric_.node_name(hub_node_);
    for (const bool is_inbound : {false, true}) {
      const NodeLinks links = find_node_links(is_inbound);
      const double adapters = get_adapter_capacity(std::ranges::count(hosts_, hub_node_));
      raise_bound(links.min_latency, get_demand(node_cut_, is_inbound),
                  std::min(links.capacity, adapters), resource);
      if (in_network || is_inbound || links.capacity == 0) continue;
      const int max_rank_count =
          std::ranges::max(platform::assign_devices(hosts_), {}, &platform::Device::local_count)
              .local_count;
      raise_bound(links.min_latency, get_allreduce_traffic(nodes_.size()),
                  static_cast<double>(nodes_.size()) * get_adapter_capacity(max_rank_count),
                  resource);
    }
  }

  void examine_subtrees() {
    const auto* const tree = std::get_if<platform::FatTree>(&description_.topology);
    if (tree == nullptr) return;
    NodeId host_count = 1;
    double switch_count = 1;
    for (std::size_t level = 1; level < tree->down.size(); ++level) {
      host_count *= tree->down[level - 1];
      switch_count *= tree->up[level - 1];
      const BytesPerSecond cable = tree->uplink_bandwidths.empty()
                                       ? description_.link.bandwidth
                                       : tree->uplink_bandwidths[level - 1];
      const double capacity = switch_count * tree->up[level] *
                              (tree->parallel.empty() ? 1 : tree->parallel[level]) * cable.value *
                              description_.rails * description_.nics *
                              (1 - description_.background.load) * best_factor_.bandwidth;
      const Cut cut = make_cut(
          [&](EndpointId rank) { return hosts_[rank] / host_count == hub_node_ / host_count; });
      raise_bound({}, std::max(get_demand(cut, false), get_demand(cut, true)), capacity,
                  fmt::format("uplinks of level {} above {}", level, fabric_.node_name(hub_node_)));
    }
  }

  void examine_rank() {
    if (std::ranges::count(hosts_, hub_node_) == 1) return;
    const double inner = description_.inner ? description_.inner->bandwidth.value
                                            : fabric_.nodes().get_adapter_bandwidth().value;
    const Cut cut = make_rank_cut(hub_);
    double bytes = std::max(get_demand(cut, false), get_demand(cut, true));
    bytes = std::max(bytes, get_inner_allreduce_traffic() / spec_.ranks());
    raise_bound(get_inner_latency(), bytes, inner + get_adapter_capacity(1),
                fmt::format("bandwidth of rank {}", hub_));
  }

  /// Whatever a rank of the node sends or receives passes through its memory or its adapters.
  void examine_memory() {
    if (!description_.inner) return;
    const platform::InnerPath& inner = *description_.inner;
    const double capacity =
        std::min(inner.shared ? inner.bandwidth.value : unlimited,
                 inner.total_bandwidth.value_or(BytesPerSecond{unlimited}).value);
    if (capacity == unlimited) return;
    // Each rank costs time in proportion to the job, and any subset gives a valid bound.
    constexpr std::size_t max_rank_count = 512;
    double sent = 0;
    double received = 0;
    for (const EndpointId rank :
         std::span{node_cut_.inside}.first(std::min(node_cut_.inside.size(), max_rank_count))) {
      const Cut cut = make_rank_cut(rank);
      sent += get_demand(cut, false);
      received += get_demand(cut, true);
    }
    sent = std::max(sent, get_inner_allreduce_traffic());
    raise_bound(get_inner_latency(), std::max(sent, received),
                capacity + get_adapter_capacity(std::ranges::count(hosts_, hub_node_)),
                "memory of " + fabric_.node_name(hub_node_));
  }

  const CollectiveSpec& spec_;
  std::span<const NodeId> hosts_;
  const platform::Description& description_;
  platform::Fabric& fabric_;
  EndpointId hub_;
  NodeId hub_node_;
  std::set<NodeId> nodes_;
  Cut node_cut_;
  platform::SizeFactor best_factor_;
  LowerBound bound_;
};

}  // namespace

LowerBound compute_lower_bound(const CollectiveSpec& spec, const Machine& machine,
                               const platform::Description& description, platform::Fabric& fabric,
                               bool in_network) {
  return BoundSearch{spec, machine.hosts, description, fabric}.find_bound(machine.arrivals,
                                                                          in_network);
}

}  // namespace collsim::sim
