#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "collsim/mpi/job/job.hpp"
#include "collsim/platform/description.hpp"

namespace collsim::mpi {

enum class Backend : std::uint8_t { smpi, mpi };

constexpr std::string_view name_of(Backend backend) {
  return backend == Backend::smpi ? "smpi" : "mpi";
}

struct LaunchOptions {
  Backend backend = Backend::mpi;
  /// The user's own launcher, in place of ours and of our settings for one machine.
  std::vector<std::string> launcher;
  /// Added after the launcher's name and our options.
  std::vector<std::string> launcher_options;
  std::vector<std::string> plugins;
  /// Set for the launcher, which passes them to the ranks on this machine.
  std::map<std::string, std::string> environment;
  /// How long the runner may be silent before its case counts as hung.
  Seconds timeout{60};
  /// Where the runners are. If empty, beside this program.
  std::string runner_directory;
  /// A library that the ranks load before all others.
  std::string preload;
  /// No launch has fewer ranks, so that orders of up to this many share one.
  int fewest_ranks = 1;
  /// For checks that are not timed: waiting ranks yield their cores however many there are, and
  /// what ranks print is dropped.
  bool is_in_background = false;
};

/// What smpirun simulates.
struct VirtualCluster {
  platform::Description description;
  std::vector<std::string> hosts;  ///< The name of each rank's host.
  std::string network_model = "CM02";

  bool operator==(const VirtualCluster&) const = default;
};

struct LaunchHandlers {
  std::function<void(std::size_t order, const Record& record)> on_record;
  /// If set, it is asked before each launch, and an order that it turns down gets no record.
  std::function<bool(std::size_t order)> is_still_wanted;
};

/// Has the runner carry out `orders`, with one launch for all that have as many ranks, and calls
/// `on_record` once for each. A crash or a hang fails its order, and a new launch takes the rest.
/// Without a `cluster`, smpirun gets a host for each rank on one switch.
/// Throws an InputError if the runner cannot be started.
void launch(std::span<const RunRequest> orders, const LaunchOptions& options,
            const LaunchHandlers& handlers, const VirtualCluster* cluster = nullptr);

}  // namespace collsim::mpi
