#pragma once

#include <algorithm>
#include <utility>

#include "collsim/sim/network/network.hpp"

namespace collsim::sim {

/// Wraps a network to say how far a run is. It calls `beat(steps, is_algorithm_turn)`, where a
/// message's start and its arrival are a step each.
template <class Beat>
class ProgressReportingNetwork final : public Network, private Network::Listener {
 public:
  ProgressReportingNetwork(Network& network, Beat beat)
      : network_{network}, beat_{std::move(beat)} {
    beat_(0, true);
  }

  void transmit(const platform::FlowKey& key, Bytes size, Token token) override {
    if (key.protocol == platform::Protocol::memory) {
      ++timers_;
    } else {
      beat_(++steps_, true);
    }
    network_.transmit(key, size, token);
  }
  const platform::NodeModel* get_node_model() const override { return network_.get_node_model(); }
  bool has_approximated() const override { return network_.has_approximated(); }
  void set_timer(Seconds when, Token token) override {
    ++timers_;
    network_.set_timer(when, token);
  }
  void run(Network::Listener& listener) override {
    listener_ = &listener;
    beat_(steps_, false);
    network_.run(*this);
  }

 private:
  void on_events(Seconds now, std::span<const Token> tokens) override {
    // Which tokens are timers is the listener's secret, so the first are taken to be.
    const Count timers = std::min(timers_, std::ssize(tokens));
    timers_ -= timers;
    steps_ += std::ssize(tokens) - timers;
    beat_(steps_, true);
    listener_->on_events(now, tokens);
    beat_(steps_, false);
  }

  Network& network_;
  Beat beat_;
  Network::Listener* listener_ = nullptr;
  Count steps_ = 0;
  Count timers_ = 0;
};

}  // namespace collsim::sim
