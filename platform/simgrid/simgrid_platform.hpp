#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <simgrid/forward.h>

#include "collsim/platform/fabric.hpp"

namespace collsim::platform {

/// A description built inside SimGrid's engine, for SimGrid's own models and for smpirun.
/// It must live as long as the engine simulates.
class SimgridPlatform {
 public:
  /// The description must be valid, and the engine started but without a platform.
  /// `rank_hosts` are the lines of smpirun's host file, as `name_rank_hosts` writes them.
  explicit SimgridPlatform(const Description& description,
                           std::span<const std::string> rank_hosts = {});
  SimgridPlatform(const SimgridPlatform&) = delete;

  Fabric& fabric() { return fabric_; }

  /// A switch that is an endpoint is a host to SimGrid.
  simgrid::s4u::Host* host(NodeId node) const { return hosts_[node]; }

  /// Starts a transfer between devices that need not be hosts of their own to SimGrid.
  simgrid::s4u::CommPtr start_transfer(const FlowKey& key, Bytes size);

  /// False while a file's profile has the link switched off.
  bool is_on(LinkId link) const;
  /// Whether SimGrid's parser built it, and so gives its routes.
  bool is_built_from_file() const { return is_built_from_file_; }

 private:
  class FabricZone;

  struct Transfer {
    FlowKey key;
    Bytes size;
  };

  Fabric load(const Description& description);
  void create_hosts(std::span<const std::string> rank_hosts);
  void apply_disturbances_to_file();
  void apply_message_costs();
  /// The transfer that SimGrid is starting between two of its hosts.
  Transfer identify_transfer(const simgrid::s4u::Host* from, const simgrid::s4u::Host* to,
                             Bytes size) const;

  std::vector<simgrid::s4u::Host*> hosts_;
  std::unordered_map<const simgrid::s4u::Host*, Device> devices_;
  const simgrid::s4u::Host* memory_host_ = nullptr;
  /// Set during `start_transfer`, in which SimGrid asks for the route and the factors.
  std::optional<Transfer> starting_transfer_;
  std::vector<simgrid::s4u::Link*> file_links_;
  bool is_built_from_file_ = false;
  Fabric fabric_;
};

}  // namespace collsim::platform
