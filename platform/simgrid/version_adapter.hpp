#pragma once

// Everything that differs between the supported releases of SimGrid, 3.32 and 4.

#include <functional>
#include <string>

#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <simgrid/version.h>
#if SIMGRID_VERSION_MAJOR < 4
#include <simgrid/kernel/resource/NetworkModelIntf.hpp>
#endif

namespace collsim::platform::simgrid_adapter {

namespace s4u = simgrid::s4u;

/// SimGrid 4's InfiniBand model penalises a lone host-to-host transfer as if there were two.
inline constexpr bool has_host_to_host_infiniband = SIMGRID_VERSION_MAJOR < 4;

#if SIMGRID_VERSION_MAJOR < 4

/// Call it before the first zone is constructed. In SimGrid 3 that zone becomes the root.
inline void prepare_root_zone() {}
inline void attach_zone(simgrid::kernel::routing::NetZoneImpl& /*zone*/) {}
inline void add_empty_zone() { s4u::create_empty_zone("collsim")->seal(); }

inline s4u::Host* add_host(s4u::NetZone& zone, const std::string& name, double speed) {
  return zone.create_host(name, speed);
}
inline s4u::Link* add_link(s4u::NetZone& zone, const std::string& name, double bandwidth) {
  return zone.create_link(name, bandwidth);
}
inline s4u::ActorPtr add_actor(const std::string& name, s4u::Host* host,
                               const std::function<void()>& code) {
  return s4u::Actor::create(name, host, code);
}
void set_factor_callbacks(const auto& latency_factor, const auto& bandwidth_factor) {
  auto* const model = s4u::Engine::get_instance()->get_netzone_root()->get_network_model();
  model->set_lat_factor_cb(latency_factor);
  model->set_bw_factor_cb(bandwidth_factor);
}
void on_transfer_completion(const auto& callback) { s4u::Activity::on_completion_cb(callback); }

#else

inline void prepare_root_zone() { s4u::Engine::get_instance()->get_netzone_root(); }
inline void attach_zone(simgrid::kernel::routing::NetZoneImpl& zone) {
  zone.set_parent(s4u::Engine::get_instance()->get_netzone_root()->get_impl());
}
inline void add_empty_zone() { s4u::Engine::get_instance()->get_netzone_root()->seal(); }

inline s4u::Host* add_host(s4u::NetZone& zone, const std::string& name, double speed) {
  return zone.add_host(name, speed);
}
inline s4u::Link* add_link(s4u::NetZone& zone, const std::string& name, double bandwidth) {
  return zone.add_link(name, bandwidth);
}
inline s4u::ActorPtr add_actor(const std::string& name, s4u::Host* host,
                               const std::function<void()>& code) {
  return s4u::Engine::get_instance()->add_actor(name, host, code);
}
void set_factor_callbacks(const auto& latency_factor, const auto& bandwidth_factor) {
  const s4u::NetZone* const root = s4u::Engine::get_instance()->get_netzone_root();
  root->set_latency_factor_cb(latency_factor);
  root->set_bandwidth_factor_cb(bandwidth_factor);
}
void on_transfer_completion(const auto& callback) { s4u::Comm::on_completion_cb(callback); }

#endif

}  // namespace collsim::platform::simgrid_adapter
