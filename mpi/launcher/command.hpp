#pragma once

#include "collsim/mpi/launcher/launcher.hpp"
#include "collsim/mpi/launcher/process.hpp"

namespace collsim::mpi {

/// The path of the library through which smpirun builds our platforms.
std::string smpi_platform_library(const LaunchOptions& options);

/// Whether a real library's ranks are taken to run here, and not on a cluster.
bool runs_on_this_machine(const LaunchOptions& options);

/// The command for the real library, up to the name of the program.
Command mpirun_command(int ranks, const LaunchOptions& options);

/// Writes a job into `directory`, and gives the command that runs it. The orders have as many
/// ranks, and one eager limit.
Command prepare_launch(std::span<const RunRequest* const> orders, const LaunchOptions& options,
                       const VirtualCluster* cluster, const std::string& directory);

}  // namespace collsim::mpi
