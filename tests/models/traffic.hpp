#pragma once

#include <vector>

#include "collsim/sim/network/cluster.hpp"
#include "platform/fixtures.hpp"

namespace collsim::testing {

/// Of the flow model with CM02.
inline constexpr double promised_agreement = 1e-4;

struct Message {
  platform::NodeId from = 0;
  platform::NodeId to = 0;
  std::int64_t bytes = 0;
  /// From time zero, or from the arrival of the earlier message `after`.
  double delay = 0;
  int after = -1;
  /// Of the ranks on their nodes, or negative for the nodes as a whole.
  int from_index = -1;
  int to_index = -1;

  platform::FlowKey make_key() const {
    constexpr int ranks_per_node = 4;
    const auto make_device = [](platform::NodeId node, int index) {
      if (index < 0) return platform::Device{node};
      return platform::Device{node, node * ranks_per_node + index, index, ranks_per_node};
    };
    return {.source = make_device(from, from_index),
            .destination = make_device(to, to_index),
            .protocol = bytes > 4096 ? platform::Protocol::rendezvous : platform::Protocol::eager};
  }
};

using Traffic = std::vector<Message>;

/// When each message arrives.
inline std::vector<double> play(const Traffic& traffic, sim::Network& network) {
  // A token below the number of messages is an arrival; the others are timers.
  struct Player final : sim::Network::Listener {
    const Traffic& traffic;
    sim::Network& network;
    std::vector<double> arrivals = std::vector(traffic.size(), -1.0);
    std::vector<std::vector<std::size_t>> followers{traffic.size()};

    Player(const Traffic& messages, sim::Network& on) : traffic{messages}, network{on} {}

    void send(std::size_t i) {
      network.transmit(traffic[i].make_key(), Bytes{traffic[i].bytes}, i);
    }
    void release(std::size_t i, double now) {
      if (traffic[i].delay == 0) return send(i);
      network.set_timer(Seconds{now + traffic[i].delay}, traffic.size() + i);
    }
    void on_events(Seconds now, std::span<const sim::Token> tokens) override {
      for (const sim::Token token : tokens) {
        if (token >= traffic.size()) {
          send(token - traffic.size());
          continue;
        }
        EXPECT_EQ(arrivals[token], -1) << "message " << token << " arrived twice";
        arrivals[token] = now.value;
        for (const std::size_t next : followers[token]) release(next, now.value);
      }
    }
  } player{traffic, network};

  for (std::size_t i = 0; i < traffic.size(); ++i) {
    if (traffic[i].after < 0) {
      player.release(i, 0);
    } else {
      player.followers[traffic[i].after].push_back(i);
    }
  }
  network.run(player);
  return player.arrivals;
}

/// The same in microseconds, in a process of its own.
inline std::vector<double> arrivals_us(const platform::Description& description, sim::Model model,
                                       const Traffic& traffic) {
  std::vector<double> times =
      from_child([&] { return play(traffic, *sim::Cluster{description, model}.new_network()); });
  for (double& time : times) time *= 1e6;
  return times;
}

inline platform::Description random_platform(RandomGenerator& generator) {
  platform::Description description{
      .topology = generator.topology(),
      .link = {BytesPerSecond{1e8 + generator.up_to(5e10)},
               Seconds{generator.one_in(6) ? 0 : generator.up_to(2e-6)}},
      .rails = generator.between(1, 2)};
  if (generator.one_in(2)) {
    description.inner = {BytesPerSecond{2e10}, Seconds{generator.one_in(3) ? 0 : 2e-7},
                         generator.one_in(3)};
    if (generator.one_in(2)) description.inner->total_bandwidth = BytesPerSecond{3e10};
    if (generator.one_in(2)) description.inner->handshake = Seconds{5e-7};
  }
  if (generator.one_in(3)) description.nics = generator.between(2, 3);
  if (generator.one_in(3)) description.message_rate = 1e7;
  if (generator.one_in(3)) {
    description.handshake = Seconds{2e-6};
    description.protocols = {{Bytes{200}, Seconds{3e-7}, BytesPerSecond{4e9}}, {Bytes{9000}}};
  }
  if (generator.one_in(3))
    description.size_factors = {{Bytes{100}, 1.5, 0.4}, {Bytes{9000}, 3, 1.1}};
  if (generator.one_in(3))
    description.slow_hosts = {{generator.between(0, 1), 0.05 + generator.up_to(0.9)}};
  if (generator.one_in(4))
    description.background = {.load = 0.3, .random_streams = generator.between(0, 5)};
  return description;
}

/// Sizes and delays are often equal or zero, since ties are where solvers go wrong.
inline Traffic random_traffic(RandomGenerator& generator, platform::NodeId nodes, int count) {
  Traffic traffic;
  const int largest = 1 << generator.between(8, 20);
  const double spread = generator.one_in(3) ? 0 : generator.up_to(1e-4);
  const bool equal_sizes = generator.one_in(3);
  for (int i = 0; i < count; ++i) {
    traffic.push_back({.from = generator.between(0, nodes - 1),
                       .to = generator.one_in(5) ? 0 : generator.between(0, nodes - 1),
                       .bytes = generator.one_in(12) ? 0
                                : equal_sizes        ? largest
                                                     : generator.between(1, largest),
                       .delay = generator.one_in(2) ? 0 : generator.up_to(spread),
                       .after = generator.one_in(2) ? -1 : generator.between(-1, i - 1),
                       .from_index = generator.between(0, 3),
                       .to_index = generator.between(0, 3)});
  }
  return traffic;
}

inline void expect_close(const std::vector<double>& actual, const std::vector<double>& expected,
                         double tolerance = 1e-9) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ASSERT_NEAR(actual[i], expected[i], expected[i] * tolerance + 1e-14) << "message " << i;
  }
}

}  // namespace collsim::testing
