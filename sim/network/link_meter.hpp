#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "collsim/platform/fabric.hpp"
#include "collsim/sim/network/network.hpp"

namespace collsim::sim {

struct LinkUse {
  std::string name;
  Bytes bytes;
  Count messages = 0;
  /// How long the link needs for those bytes at full rate. No run with its traffic can be shorter.
  Seconds busy;
};

/// Wraps a network to count what crosses each link. A run without one pays nothing.
class LinkMeter final : public Network {
 public:
  LinkMeter(Network& network, platform::Fabric& fabric);

  void transmit(const platform::FlowKey& key, Bytes size, Token token) override;
  const platform::NodeModel* get_node_model() const override { return network_.get_node_model(); }
  bool has_approximated() const override { return network_.has_approximated(); }
  void set_timer(Seconds when, Token token) override { network_.set_timer(when, token); }
  void run(Listener& listener) override { network_.run(listener); }

  /// At most `count` of the shared links that were used, the busiest first.
  std::vector<LinkUse> busiest(std::size_t count) const;

 private:
  struct Traffic {
    Bytes bytes;
    Count messages = 0;
    /// The sum of MessageCost::wire_bytes.
    double work = 0;
  };

  Network& network_;
  platform::Fabric& fabric_;
  std::unordered_map<platform::LinkId, Traffic> traffic_;
};

}  // namespace collsim::sim
