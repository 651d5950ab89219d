#include "collsim/sim/network/simgrid/stock.hpp"

#include <unordered_map>
#include <utility>
#include <vector>

#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <xbt/config.hpp>

#include "collsim/platform/network_failure.hpp"
#include "collsim/platform/simgrid/simgrid_platform.hpp"
#include "collsim/platform/simgrid/version_adapter.hpp"
#include "collsim/support/error.hpp"

namespace collsim::sim {
namespace {

namespace s4u = simgrid::s4u;
using platform::NodeId;
using simgrid::kernel::timer::Timer;

class StockNetwork final : public Network {
 public:
  explicit StockNetwork(platform::SimgridPlatform& platform) : platform_{platform} {
    platform::simgrid_adapter::on_transfer_completion(
        [this](const s4u::Activity& comm) { on_completion(comm); });
    for (const platform::Stream stream : platform.fabric().streams()) {
      streams_.push_back(
          start(platform::make_flow_key(stream.from, stream.to), platform::Stream::size));
    }
  }

  // The engine keeps what is still on its way, and complains if that is freed.
  ~StockNetwork() override {
    for (s4u::CommPtr& stream : streams_) stream.detach();
    for (auto& [comm, message] : messages_) message.comm.detach();
  }

  const platform::NodeModel* get_node_model() const override { return &platform_.fabric().nodes(); }

  void transmit(const platform::FlowKey& key, Bytes size, Token token) override {
    const s4u::CommPtr comm = start(key, size);
    messages_.emplace(comm.get(), Message{comm, token, key.source.node, key.destination.node});
    ++awaited_;
  }

  void set_timer(Seconds when, Token token) override {
    Timer::set(when.value, [this, token] { report(token); });
    ++awaited_;
  }

  void run(Listener& listener) override {
    listener_ = &listener;
    try {
      if (awaited_ > 0) s4u::Engine::get_instance()->run();
    } catch (const AllDelivered&) {
      return;
    }
    if (awaited_ > 0) throw platform::NetworkFailure{"SimGrid stopped with messages in flight"};
  }

 private:
  /// Leaves the engine, which background streams and a file's profiles would keep running.
  struct AllDelivered {};

  struct Message {
    s4u::CommPtr comm;
    Token token;
    NodeId from;
    NodeId to;
  };

  s4u::CommPtr start(const platform::FlowKey& key, Bytes size) {
    // SimGrid would abort, or say nothing, on a route that the fabric refuses or that is off.
    require_route(key.source.node, key.destination.node);
    if (has_cross_traffic_) require_route(key.destination.node, key.source.node);
    return platform_.start_transfer(key, size);
  }

  void require_route(NodeId from, NodeId to) {
    platform::Fabric& fabric = platform_.fabric();
    const platform::Route route = fabric.route(from, to);
    for (const NodeId node : {from, to}) {
      if (!platform_.host(node)->is_on()) fabric.fail(from, to, "host " + fabric.node_name(node));
    }
    for (const platform::LinkId link : route.links) {
      if (!platform_.is_on(link)) fabric.fail(from, to, "link " + fabric.link_name(link));
    }
  }

  void on_completion(const s4u::Activity& comm) {
    const auto entry = messages_.find(&comm);
    if (entry == messages_.end()) return;
    report(entry->second.token);
    // SimGrid still uses the object after this callback.
    completed_.push_back(std::move(entry->second));
    messages_.erase(entry);
  }

  void report(Token token) {
    if (tokens_.empty()) Timer::set(s4u::Engine::get_clock(), [this] { deliver(); });
    tokens_.push_back(token);
  }

  void deliver() {
    for (const Message& message : std::exchange(completed_, {})) {
      if (message.comm->get_state() == s4u::Activity::State::FINISHED) continue;
      require_route(message.from, message.to);
      platform_.fabric().fail(message.from, message.to, "a link");
    }
    const std::vector<Token> tokens = std::exchange(tokens_, {});
    awaited_ -= tokens.size();
    listener_->on_events(Seconds{s4u::Engine::get_clock()}, tokens);
    if (awaited_ == 0) throw AllDelivered{};
  }

  platform::SimgridPlatform& platform_;
  bool has_cross_traffic_ = simgrid::config::get_value<bool>("network/crosstraffic");
  Listener* listener_ = nullptr;
  std::size_t awaited_ = 0;
  std::vector<s4u::CommPtr> streams_;
  std::unordered_map<const s4u::Activity*, Message> messages_;
  std::vector<Message> completed_;
  std::vector<Token> tokens_;
};

}  // namespace

std::unique_ptr<Network> make_stock_network(platform::SimgridPlatform& platform) {
  if (!platform::simgrid_adapter::has_host_to_host_infiniband &&
      simgrid::config::get_value<std::string>("network/model") == "IB") {
    throw InputError{"with SimGrid 4, the model simgrid:IB needs --backend smpi"};
  }
  return std::make_unique<StockNetwork>(platform);
}

}  // namespace collsim::sim
