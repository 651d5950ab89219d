#include "collsim/algorithms/offload/aggregation_node.hpp"

#include <span>

namespace collsim::algorithms::offload {
namespace {

using Ports = AggregatorTree::Ports;

/// Whom a node hears a fragment from, and whom it tells.
class Routes {
 public:
  Routes(const AggregationNode& node, Rank sink)
      : node_{node}, self_{node.tree->switches()[node.index]}, sink_{sink} {}

  /// Empty if the fragment does not pass here.
  std::span<const Ports> senders(Rank source) const {
    if (node_.rises) return children_towards(source);
    return children_towards(sink_).empty() ? std::span<const Ports>{} : parent();
  }
  std::span<const Ports> receivers() const {
    return node_.falls ? children_towards(sink_) : parent();
  }

  EndpointId sender_id(Ports sender) const { return node_.rises ? sender.up : sender.down; }
  /// Nobody for the leader that the data came from.
  EndpointId receiver_id(Ports receiver, Rank source) const {
    if (!node_.falls) return receiver.up;
    if (source == InterNodePayload::everyone) return receiver.down;
    const AggregatorTree::Attachment origin = node_.tree->attachment_of(source);
    const bool has_it =
        origin.parent == node_.index && self_.children[origin.position].down == receiver.down;
    return has_it ? nobody : receiver.down;
  }

 private:
  std::span<const Ports> parent() const {
    return {&node_.tree->switches()[self_.attachment.parent].ports, 1};
  }
  std::span<const Ports> children_towards(Rank rank) const {
    const std::span<const Ports> all{self_.children};
    if (rank == InterNodePayload::everyone) return all;
    const std::optional<int> child = node_.tree->child_towards(node_.index, rank);
    return child ? all.subspan(*child, 1) : all.first(0);
  }

  const AggregationNode& node_;
  const AggregatorTree::Switch& self_;
  Rank sink_;
};

/// Room for the operands of a window of fragments. The first operand needs none.
class Operands {
 public:
  Operands(const Comm& comm, const Transit& transit, Count senders)
      : longest_{Fragments{transit}.in(transit.layout.whole()).length},
        slots_{std::clamp<Count>(Segments{transit.layout.whole(), transit.pace.fragment}.count(), 1,
                                 transit.pace.window)},
        room_{comm.scratch(transit.layout.whole(),
                           std::max<Count>(senders - 1, 0) * slots_ * longest_)} {}

  Slice of(Count fragment, std::size_t sender, Slice result) const {
    if (sender == 0) return result;
    return room_.part((static_cast<Count>(sender - 1) * slots_ + fragment % slots_) * longest_,
                      result.length);
  }

 private:
  Count longest_;
  Count slots_;
  Slice room_;
};

}  // namespace

Task aggregate(Comm comm, AggregationNode node, Transit transit) {
  const Routes routes{node, transit.sink};
  const Slice results = comm.scratch(transit.layout.whole());
  const Operands operands{comm, transit, std::ssize(routes.senders(Fragments{transit}.source()))};
  Requests receives = comm.requests();
  Requests sends = comm.requests();

  Fragments ahead{transit};
  Count posted = 0;
  Count done = 0;
  for (Fragments fragment{transit}; !fragment.is_done(); fragment.advance(), ++done) {
    for (; !ahead.is_done() && posted < done + transit.pace.window; ahead.advance(), ++posted) {
      const auto senders = routes.senders(ahead.source());
      for (std::size_t i = 0; i < senders.size(); ++i) {
        receives.add(comm.start_receive(operands.of(posted, i, ahead.in(results)),
                                        routes.sender_id(senders[i])));
      }
    }
    const auto senders = routes.senders(fragment.source());
    if (senders.empty()) continue;
    co_await receives.wait_until(receives.size() - std::ssize(senders));

    const Slice result = fragment.in(results);
    for (std::size_t i = 1; i < senders.size(); ++i) {
      comm.reduce(result, operands.of(done, i, result), result);
      if (const auto rate = transit.pace.fold_rate)
        comm.endpoint().wait_for_wire(result.bytes() / *rate);
    }
    if (node.fails) comm.clear(result);
    comm.endpoint().wait_for_wire(transit.pace.switch_time);

    co_await sends.wait_until(Count{transit.pace.per_link - 1} * std::ssize(routes.receivers()));
    for (const Ports receiver : routes.receivers()) {
      sends.add(comm.start_send(result, routes.receiver_id(receiver, fragment.source())));
    }
  }
  co_await sends.wait_all();
}

}  // namespace collsim::algorithms::offload
