// The entry point through which smpirun builds one of our platforms.

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <xbt/config.hpp>

#include "collsim/platform/handover.hpp"
#include "collsim/platform/network_failure.hpp"
#include "collsim/platform/simgrid/computed_fabric.hpp"
#include "collsim/platform/simgrid/simgrid_platform.hpp"
#include "collsim/platform/simgrid/version_adapter.hpp"
#include "collsim/platform/validate.hpp"

namespace collsim::platform {
namespace {

Description handed_over() {
  const char* const text = std::getenv(platform_variable);
  if (text == nullptr) {
    throw InputError{std::string{platform_variable} + " must hold the platform to build"};
  }
  Description description = decode_description(text);
  validate(description);
  const auto has_failed = [](const auto& part) { return part.speed == 0; };
  if ((std::ranges::any_of(description.slow_links, has_failed) ||
       std::ranges::any_of(description.slow_hosts, has_failed)) &&
      !computed_fabric(description)) {
    throw InputError{"smpirun cannot fail the links or hosts of this XML file; use --backend sim"};
  }
  return description;
}

/// The host of each rank. smpirun has expanded its host file to one name a line.
std::vector<std::string> read_rank_hosts() {
  std::ifstream file{simgrid::config::get_value<std::string>("smpi/hostfile")};
  std::vector<std::string> names{std::istream_iterator<std::string>{file}, {}};
  const int rank_count = simgrid::config::get_value<int>("smpi/np");
  if (rank_count > 0 && rank_count < std::ssize(names)) names.resize(rank_count);
  return names;
}

[[noreturn]] void stop(const std::exception& error, int status) {
  std::cerr << "collsim: " << error.what() << '\n';
  std::_Exit(status);
}

/// SMPI catches nothing that a zone throws, and would print a backtrace.
void report_failures_plainly() {
  static const std::terminate_handler usual = std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const NetworkFailure& failure) {
      stop(failure, 1);
    } catch (...) {
      usual();
    }
    usual();
  });
}

/// SMPI aborts at a message that has no route, and waits for ever on a link with no bandwidth. So
/// as each rank is made, the routes between its host and those of earlier ranks are tried.
class RouteTrial {
 public:
  explicit RouteTrial(SimgridPlatform& platform) : fabric_{&platform.fabric()} {
    for (NodeId node = 0; node < fabric_->host_count(); ++node) nodes_[platform.host(node)] = node;
  }

  void operator()(const simgrid::s4u::Actor& rank) try {
    const NodeId node = nodes_.at(rank.get_host());
    if (!is_used_.insert(node).second) {
      fabric_->route(node, node);
      return;
    }
    // In a large job only the latest host's, or this would take longer than the simulation.
    constexpr std::size_t max_tried_in_pairs = 128;
    for (const NodeId other :
         std::span{used_}.last(used_.size() < max_tried_in_pairs ? used_.size() : 1)) {
      fabric_->route(other, node);
      fabric_->route(node, other);
    }
    used_.push_back(node);
  } catch (const InputError& error) {
    stop(error, 2);
  }

 private:
  Fabric* fabric_;
  std::map<const simgrid::s4u::Host*, NodeId> nodes_;
  std::set<NodeId> is_used_;
  std::vector<NodeId> used_;
};

void check_file(const XmlFile& file, SimgridPlatform& platform) {
  for (NodeId node = 0; node < platform.fabric().host_count(); ++node) {
    const std::string name = platform.fabric().node_name(node);
    if (!name.contains(':')) continue;
    throw InputError{file.path + ": smpirun cannot name the host \"" + name +
                     "\"; take out its colon, or use --backend sim"};
  }
  if (platform.is_built_from_file()) simgrid::s4u::Actor::on_creation_cb(RouteTrial{platform});
}

void start_streams(SimgridPlatform& platform) {
  // Each is an actor, and SimGrid aborts when it can map no more stacks.
  constexpr std::size_t max_streams = 1 << 14;
  if (platform.fabric().streams().size() > max_streams) {
    throw InputError{"smpirun holds at most " + std::to_string(max_streams) +
                     " background streams; give a \"load\" instead, or use --backend sim"};
  }
  for (const Stream stream : platform.fabric().streams()) {
    auto* const from = platform.host(stream.from);
    auto* const to = platform.host(stream.to);
    simgrid_adapter::add_actor("background", from, [from, to] {
      simgrid::s4u::Comm::sendto(from, to, Stream::size.value);
    })->daemonize();
  }
}

}  // namespace
}  // namespace collsim::platform

extern "C" void load_platform(const simgrid::s4u::Engine& /*engine*/) {
  using namespace collsim::platform;
  try {
    const Description description = handed_over();
    // The engine asks it for routes until the process ends.
    static auto* const platform = new SimgridPlatform{description, read_rank_hosts()};
    start_streams(*platform);
    // SMPI scales a program's measured computation by this speed over that of its host.
    if (simgrid::config::is_default("smpi/host-speed")) {
      simgrid::s4u::Engine::set_config("smpi/host-speed",
                                       std::to_string(platform->host(0)->get_speed()) + "f");
    }
    if (const auto* file = std::get_if<XmlFile>(&description.topology))
      check_file(*file, *platform);
  } catch (const collsim::InputError& error) {
    stop(error, 2);
  }
  report_failures_plainly();
}
