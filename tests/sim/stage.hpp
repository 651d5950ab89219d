#pragma once

#include <functional>
#include <map>
#include <vector>

#include "collsim/core/comm.hpp"
#include "collsim/core/nodes.hpp"
#include "collsim/sim/executor/executor.hpp"

namespace collsim::sim {

/// A network in which messages never meet, and take whatever a function says.
class DelayNetwork final : public Network {
 public:
  explicit DelayNetwork(std::function<Seconds(Bytes)> delay) : delay_{std::move(delay)} {}

  void transmit(const platform::FlowKey& /*key*/, Bytes size, Token token) override {
    set_timer(now_ + delay_(size), token);
  }
  void set_timer(Seconds when, Token token) override { events_[when.value].push_back(token); }
  void run(Listener& listener) override {
    while (!events_.empty()) {
      const auto instant = events_.extract(events_.begin());
      now_ = Seconds{instant.key()};
      listener.on_events(now_, instant.mapped());
    }
  }

 private:
  std::function<Seconds(Bytes)> delay_;
  std::map<double, std::vector<Token>> events_;
  Seconds now_;
};

constexpr Slice bytes(Count length) { return {.length = length}; }

/// Runs one coroutine on each of some ranks.
struct Stage {
  using Program = std::function<Task(Comm)>;

  /// Gives the time at which each rank finished.
  std::vector<double> run(const Program& program) const {
    const NodeMap node_map{nodes};
    const CallContext context{.nodes = &node_map};
    Executor executor{network, costs};
    Job& job = executor.add_job(ranks);
    for (Rank rank = 0; rank < ranks; ++rank) {
      SimulatedEndpoint& endpoint = job.endpoints[rank];
      endpoint.assign_node(rank, Seconds{arrivals.empty() ? 0 : arrivals[rank]});
      endpoint.start(context, [&] { return program({endpoint, {{ranks}, {ranks}, rank}}); });
    }
    executor.run();
    std::vector<double> ends;
    ends.reserve(ranks);
    for (const SimulatedEndpoint& endpoint : job.endpoints) ends.push_back(endpoint.clock().value);
    return ends;
  }

  /// Such as `rank 1: bad_peer: the peer ...`, or nothing if the program ends cleanly.
  std::string fault_of(const Program& program) const {
    try {
      run(program);
    } catch (const Fault& fault) {
      return "rank " + std::to_string(fault.rank().value_or(-1)) + ": " +
             std::string{name_of(fault.kind())} + ": " + fault.what();
    }
    return {};
  }

  int ranks = 2;
  Network* network = nullptr;
  platform::HostCosts costs;
  std::vector<double> arrivals;
  std::vector<int> nodes;
};

}  // namespace collsim::sim
