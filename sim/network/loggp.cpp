#include "collsim/sim/network/loggp.hpp"

#include <algorithm>
#include <vector>

#include "collsim/sim/network/event_queue.hpp"
#include "collsim/sim/network/zeroed_array.hpp"

namespace collsim::sim {
namespace {

using platform::NodeId;

class LogGpNetwork final : public Network {
 public:
  explicit LogGpNetwork(platform::Fabric& fabric)
      : fabric_{fabric},
        ports_(static_cast<std::size_t>(fabric.endpoint_count()) *
               fabric.nodes().get_adapter_count()),
        inner_links_{fabric.link_count()} {}

  const platform::NodeModel* get_node_model() const override { return &fabric_.nodes(); }

  void transmit(const platform::FlowKey& key, Bytes size, Token token) override {
    const platform::Route route = fabric_.route(key);
    const platform::MessageCost cost = fabric_.get_message_cost(key, size);
    const double latency = cost.get_latency(route).value;
    const double transfer = cost.wire_bytes / route.bandwidth.value;
    if (key.is_within_node() && !route.links.empty() && fabric_.is_inner(route.links.back()) &&
        !fabric_.nodes().is_adapter_link(route.links.front())) {
      double end = now_ + transfer;
      for (const platform::LinkId link : route.shared_links()) {
        const double duration = cost.wire_bytes / fabric_.link(link).bandwidth.value;
        end = std::max(end, take(inner_links_[link], duration) + duration);
      }
      return ends_.add(end + latency, token);
    }
    // A switch has a port for each neighbour, so only hosts make messages queue.
    const NodeId hosts = fabric_.host_count();
    const double start =
        key.source.node < hosts ? take(ports_[get_port_index(key.source)].out, transfer) : now_;
    if (key.destination.node >= hosts) return ends_.add(start + latency + transfer, token);
    heads_.add(start + latency, {token, transfer, get_port_index(key.destination)});
  }

  void set_timer(Seconds when, Token token) override { ends_.add(when.value, token); }

  void run(Listener& listener) override {
    std::vector<Token> tokens;
    for (double next; (next = std::min(heads_.next(), ends_.next())) != never;) {
      now_ = std::max(now_, next);
      const double limit = same_instant_until(now_);
      heads_.take_until(limit, [&](const Head& head) {
        ends_.add(take(ports_[head.port_index].in, head.transfer) + head.transfer, head.token);
      });
      tokens.clear();
      now_ = std::max(now_, ends_.take_until(limit, [&](Token token) { tokens.push_back(token); }));
      if (!tokens.empty()) listener.on_events(Seconds{now_}, tokens);
    }
  }

 private:
  /// When each is next free.
  struct Ports {
    double out;
    double in;
  };

  /// The first byte of a message, reaching its host.
  struct Head {
    Token token;
    double transfer;
    int port_index;
  };

  int get_port_index(const platform::Device& device) const {
    const platform::NodeModel& nodes = fabric_.nodes();
    return device.node * nodes.get_adapter_count() + nodes.get_adapter(device);
  }

  /// Returns when the port starts on this transfer.
  double take(double& free_at, double duration) const {
    const double start = std::max(now_, free_at);
    free_at = start + duration;
    return start;
  }

  platform::Fabric& fabric_;
  ZeroedArray<Ports> ports_;         ///< One for each adapter.
  ZeroedArray<double> inner_links_;  ///< When each link inside a node is next free.
  EventQueue<Head> heads_;
  EventQueue<Token> ends_;
  double now_ = 0;
};

}  // namespace

std::unique_ptr<Network> make_loggp_network(platform::Fabric& fabric) {
  return std::make_unique<LogGpNetwork>(fabric);
}

}  // namespace collsim::sim
