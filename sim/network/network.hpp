#pragma once

#include <cstdint>
#include <span>

#include "collsim/platform/flow_key.hpp"
#include "collsim/support/units.hpp"

namespace collsim::platform {
class NodeModel;
}

namespace collsim::sim {

/// Names an event to whoever asked for it. A network only hands it back.
using Token = std::uint64_t;

/// A clock, and a model of how long bytes take between nodes. It serves one run, from time zero.
class Network {
 public:
  class Listener {
   public:
    /// The messages that arrived and the timers that expired at one instant.
    /// May transmit and set timers.
    virtual void on_events(Seconds now, std::span<const Token> tokens) = 0;

   protected:
    ~Listener() = default;
  };

  virtual ~Network() = default;

  /// Starts a message now. It may be empty, and its two nodes may be the same.
  virtual void transmit(const platform::FlowKey& key, Bytes size, Token token) = 0;

  /// What is inside its nodes. Null for a network that has no platform.
  virtual const platform::NodeModel* get_node_model() const { return nullptr; }

  /// Whether a time so far is approximate.
  virtual bool has_approximated() const { return false; }

  /// `when` is not in the past.
  virtual void set_timer(Seconds when, Token token) = 0;

  /// Advances the clock until no message or timer is left. The listener's exceptions pass through.
  virtual void run(Listener& listener) = 0;
};

}  // namespace collsim::sim
