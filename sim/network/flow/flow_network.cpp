#include "collsim/sim/network/flow/flow_network.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "collsim/sim/network/event_queue.hpp"
#include "collsim/sim/network/flow/fat_pipes.hpp"
#include "collsim/sim/network/flow/max_min_solver.hpp"
#include "collsim/sim/network/link_quotient.hpp"
#include "collsim/sim/network/simgrid_library.hpp"
#include "collsim/sim/network/zeroed_array.hpp"

namespace collsim::sim {
namespace {

using platform::FlowKey;
using platform::LinkId;
using platform::Route;

/// Most messages meet no other. One that finds its links free claims them until it ends, and costs
/// a single event. Only when another needs one of those links do both go to the solver.
class FlowNetwork final : public Network, private Stepper {
 public:
  FlowNetwork(platform::Fabric& fabric, SolverChoice solver, SimgridLibrary* simgrid,
              LinkQuotient* quotient)
      : fabric_{fabric},
        simgrid_{simgrid},
        quotient_{quotient},
        claims_{fabric.link_count()},
        solver_{solver},
        fat_pipes_{fabric},
        has_path_choice_{fabric.has_path_choice()} {
    fabric.reset_loads();
    for (const platform::Stream stream : fabric.streams()) {
      const FlowKey key = platform::make_flow_key(stream.from, stream.to);
      platform::MessageCost cost = fabric.get_message_cost(key, platform::Stream::size);
      cost.wire_bytes = never;
      launch(key, cost);
    }
  }

  const platform::NodeModel* get_node_model() const override { return &fabric_.nodes(); }

  void transmit(const FlowKey& key, Bytes size, Token token) override {
    const platform::MessageCost cost = fabric_.get_message_cost(key, size);
    ++awaited_;
    if (has_path_choice_) return launch_parts(key, cost, token);
    const FlowId id = launch(key, cost);
    flows_[id].token = token;
  }

  bool has_approximated() const override {
    return had_approximated_ || solver_->has_approximated();
  }

  void set_timer(Seconds when, Token token) override {
    const FlowId id = flows_.acquire();
    flows_[id] = {.token = token};
    schedule(id, State::alone, when.value);
    ++awaited_;
  }

  void run(Listener& listener) override {
    listener_ = &listener;
    if (simgrid_ != nullptr) return simgrid_->run_in_engine(*this);
    while (next_instant() != never) step(std::numeric_limits<int>::max());
  }

 private:
  enum class State : std::uint8_t {
    /// Ends when it is due. A timer is such a flow, with no links.
    alone,
    /// Has claimed nothing, and reaches its links when it is due.
    in_transit,
    /// In the solver, on its way there, or over.
    other,
  };

  struct Flow {
    Token token = 0;
    double bytes = 0;
    FlowKey key;
    /// When its latency is paid.
    double start = 0;
    /// The event queue may list a flow at other times too. Only this one counts.
    double due = never;
    State state = State::other;
    /// Of its message. With more than one, `token` is an index in `split_messages_`.
    std::uint16_t part_count = 1;
  };

  /// A message that is split over several paths, and arrives with its last part.
  struct SplitMessage {
    Token token = 0;
    std::size_t pending_parts = 0;
  };

  struct Claim {
    double until;
    /// The link's slot if it is shared, or else the flow that has it alone.
    std::uint32_t owner;
    bool is_shared;
  };

  void schedule(FlowId id, State state, double due) {
    flows_[id].state = state;
    flows_[id].due = due;
    event_queue_.add(due, id);
  }

  Route route_of(const Flow& flow) {
    Route route = fabric_.route(flow.key);
    if (quotient_ != nullptr) return quotient_->map_route(route);
    if (fat_pipes_.are_shared()) route.shared_count = route.links.size();
    return route;
  }

  void launch_parts(FlowKey key, platform::MessageCost cost, Token token) {
    const auto paths = fabric_.select_paths(key, cost.wire_bytes, Seconds{now_});
    const auto part_count = static_cast<std::uint16_t>(std::max<std::size_t>(paths.size(), 1));
    if (part_count > 1) {
      const std::uint32_t index = split_messages_.acquire();
      split_messages_[index] = {std::exchange(token, index), part_count};
      cost.wire_bytes /= part_count;
    }
    for (std::size_t part = 0; part < part_count; ++part) {
      if (!paths.empty()) key.path = paths[part];
      const FlowId id = launch(key, cost, part_count);
      flows_[id].token = token;
    }
  }

  FlowId launch(const FlowKey& key, const platform::MessageCost& cost,
                std::uint16_t part_count = 1) {
    const FlowId id = flows_.acquire();
    Flow& flow = flows_[id];
    flow.key = key;
    flow.part_count = part_count;
    flow.bytes = cost.wire_bytes;
    const Route route = route_of(flow);
    flow.start = now_ + cost.get_latency(route).value;
    if (flow.bytes == 0) {
      schedule(id, State::alone, flow.start);
    } else if (!claim_alone(id, route)) {
      schedule(id, State::in_transit, flow.start);
    }
    if (fat_pipes_.become_shared_with(route)) [[unlikely]]
      start_sharing_fat_pipes();
    return id;
  }

  bool claim_alone(FlowId id, const Route& route) {
    for (const LinkId link : route.shared_links()) {
      if (claims_[link].until > now_) return false;
    }
    const double end = flows_[id].start + flows_[id].bytes / route.bandwidth.value;
    for (const LinkId link : route.shared_links()) claims_[link] = {end, id, false};
    schedule(id, State::alone, end);
    return true;
  }

  Slot open_link(LinkId id) {
    const platform::Link link = quotient_ != nullptr ? quotient_->get_link(id) : fabric_.link(id);
    return solver_->open_link(
        {.capacity = link.bandwidth.value, .name = id, .is_fat_pipe = !link.shared});
  }

  void share(FlowId id, const Route& route, double bytes) {
    slots_.clear();
    for (const LinkId link : route.shared_links()) {
      Claim& claim = claims_[link];
      if (!claim.is_shared) {
        if (claim.until > now_ && flows_[claim.owner].state == State::alone) displace(claim.owner);
        claim = {never, open_link(link), true};
      }
      slots_.push_back(claim.owner);
    }
    // A limit on this flow alone acts as a link of its own.
    if (const double limit = fat_pipes_.own_limit(route); limit != FatPipes::no_limit) {
      slots_.push_back(solver_->open_link({.capacity = limit, .name = no_id}));
    }
    const double weight = route.latency.value > 0 ? 1 / route.latency.value : 1;
    solver_->add(id, slots_, weight / flows_[id].part_count, bytes, now_);
  }

  void displace(FlowId id) {
    flows_[id].state = State::other;
    flows_[id].due = never;
    displaced_.push_back(id);
  }

  void resettle(FlowId id) {
    const Flow& flow = flows_[id];
    const Route route = route_of(flow);
    if (flow.start <= now_) {
      const double sent = (now_ - flow.start) * route.bandwidth.value;
      return share(id, route, std::max(0.0, flow.bytes - sent));
    }
    for (const LinkId link : route.shared_links()) {
      if (!claims_[link].is_shared) claims_[link] = {};
    }
    schedule(id, State::in_transit, flow.start);
  }

  void admit_arrivals() {
    for (const FlowId id : arrivals_) {
      const Route route = route_of(flows_[id]);
      if (!claim_alone(id, route)) share(id, route, flows_[id].bytes);
    }
    arrivals_.clear();
    resettle_displaced();
  }

  // They hold all their links, so they displace no others.
  void resettle_displaced() {
    for (const FlowId id : displaced_) resettle(id);
    displaced_.clear();
  }

  /// Starts every message again from where it is, with fat pipes counted among its shared links.
  [[gnu::cold]] void start_sharing_fat_pipes() {
    for (const auto [id, bytes] : solver_->unfinished(now_)) {
      flows_[id].start = now_;
      flows_[id].bytes = bytes;
      displace(id);
    }
    for (FlowId id = 0; id < flows_.extent(); ++id) {
      if (flows_[id].state == State::alone && flows_[id].bytes > 0) displace(id);
    }
    claims_ = ZeroedArray<Claim>{fabric_.link_count()};
    had_approximated_ = has_approximated();
    solver_.emplace(SolverChoice::components);
    resettle_displaced();
    solver_->solve(now_);
  }

  void finish(FlowId id) {
    const Flow& flow = flows_[id];
    if (flow.part_count == 1) {
      tokens_.push_back(flow.token);
    } else if (const auto index = static_cast<std::uint32_t>(flow.token);
               --split_messages_[index].pending_parts == 0) {
      tokens_.push_back(split_messages_[index].token);
      split_messages_.release(index);
    }
    flows_.release(id);
  }

  void take_due(double limit) {
    const double latest = event_queue_.take_until(limit, [&](FlowId id) {
      Flow& flow = flows_[id];
      if (flow.due > limit) return;
      if (flow.state == State::alone) {
        finish(id);
      } else {
        arrivals_.push_back(id);
      }
      flow.due = never;
      flow.state = State::other;
    });
    now_ = std::max(now_, latest);
    if (solver_->next_finish() > limit) return;
    const auto free_link = [&](LinkId link) {
      if (link != no_id) claims_[link] = {};
    };
    for (const FlowId id : solver_->take_finished(limit, free_link)) finish(id);
  }

  double next_instant() const override {
    return awaited_ == 0 ? never : std::min(event_queue_.next(), solver_->next_finish());
  }

  void step(int instants) override {
    for (double next = next_instant(); instants > 0 && next != never; --instants) {
      now_ = std::max(now_, next);
      const double limit = same_instant_until(now_);
      take_due(limit);
      if (!arrivals_.empty()) admit_arrivals();
      if (!tokens_.empty()) {
        awaited_ -= tokens_.size();
        listener_->on_events(Seconds{now_}, tokens_);
        tokens_.clear();
      }
      if (event_queue_.next() > limit) solver_->solve(now_);
      next = next_instant();
    }
  }

  platform::Fabric& fabric_;
  SimgridLibrary* simgrid_;
  LinkQuotient* quotient_;
  Listener* listener_ = nullptr;
  double now_ = 0;
  /// Messages and timers. Background streams are left behind.
  std::size_t awaited_ = 0;

  Pool<Flow> flows_;
  EventQueue<FlowId> event_queue_;
  ZeroedArray<Claim> claims_;
  std::optional<MaxMinSolver> solver_;
  /// Whether a solver that has since been replaced did.
  bool had_approximated_ = false;
  FatPipes fat_pipes_;
  bool has_path_choice_;
  Pool<SplitMessage> split_messages_;

  std::vector<Token> tokens_;
  std::vector<FlowId> arrivals_;
  std::vector<FlowId> displaced_;
  std::vector<Slot> slots_;
};

}  // namespace

std::unique_ptr<Network> make_flow_network(platform::Fabric& fabric, SolverChoice solver,
                                           SimgridLibrary* simgrid, LinkQuotient* quotient) {
  return std::make_unique<FlowNetwork>(fabric, solver, simgrid, quotient);
}

}  // namespace collsim::sim
