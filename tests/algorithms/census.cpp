#include "algorithms/census.hpp"

#include <algorithm>

#include "collsim/sim/executor/observer.hpp"
#include "collsim/sim/executor/simulate.hpp"
#include "collsim/sim/network/network.hpp"
#include "collsim/support/text.hpp"

namespace collsim::testing {
namespace {

class Recorder final : public sim::Network, public sim::Observer {
 public:
  explicit Recorder(int ranks) : sent(ranks), operations(ranks) {}

  void transmit(const platform::FlowKey& /*key*/, Bytes /*size*/, sim::Token token) override {
    in_flight_.push_back(token);
  }
  void set_timer(Seconds /*when*/, sim::Token token) override { timers_.push_back(token); }
  void run(Listener& listener) override {
    while (!timers_.empty() || !in_flight_.empty()) {
      if (timers_.empty()) ++step_;
      const std::vector<sim::Token> due = std::exchange(timers_.empty() ? in_flight_ : timers_, {});
      listener.on_events(Seconds{static_cast<double>(step_)}, due);
    }
  }

  void on_deliver(const sim::Message& send, const sim::Message& receive) override {
    messages.push_back({step_, receive.peer, send.peer, send.size().value});
    sent[receive.peer] += send.size().value;
  }
  void on_post(EndpointId rank, sim::Message& /*message*/) override { ++operations[rank]; }
  void on_copy(const Step& step, const Slice& /*from*/, const Slice& /*to*/) override {
    ++operations[step.rank];
  }
  void on_reduce(const Step& step, const Slice& /*left*/, const Slice& /*right*/,
                 const Slice& /*result*/) override {
    ++operations[step.rank];
  }

  std::vector<Census::Sent> messages;
  std::vector<Count> sent;
  std::vector<Count> operations;

 private:
  std::vector<sim::Token> in_flight_;
  std::vector<sim::Token> timers_;
  int step_ = 0;
};

}  // namespace

CollectiveSpec make_spec(std::string_view name, int ranks, Count count) {
  const auto [collective_name, algorithm] = cut(name, '/');
  const Collective collective = parse_collective(collective_name);
  return {.collective = collective,
          .selection = parse_selection(collective, CommunicatorKind::intra, algorithm),
          .first_group = ranks,
          .count = count,
          .type = Datatype{Primitive::uint8},
          .op = Op{PredefinedOp::sum}};
}

std::vector<const Algorithm*> catalogue(CommunicatorKind kind) {
  std::vector<const Algorithm*> all;
  for (const Collective collective : all_collectives()) {
    for (const Algorithm* algorithm : algorithms_for(collective, kind)) {
      if (algorithm->name != automatic_name) all.push_back(algorithm);
    }
  }
  return all;
}

Census::Census(const CollectiveSpec& spec) {
  Recorder recorder{spec.ranks()};
  const std::vector<platform::NodeId> hosts(spec.ranks());
  steps = static_cast<int>(
      sim::simulate(spec, {.network = &recorder, .hosts = hosts}, &recorder).time.value);
  messages = std::move(recorder.messages);
  std::ranges::sort(messages);
  max_sent = std::ranges::max(recorder.sent);
  max_operations = std::ranges::max(recorder.operations);
}

}  // namespace collsim::testing
