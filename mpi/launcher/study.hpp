#pragma once

#include "collsim/mpi/launcher/launcher.hpp"
#include "collsim/study/backend.hpp"

namespace collsim::mpi {

/// The Backend that checks and times points under smpirun or mpirun, one launch at a time.
study::Backend launched_backend(LaunchOptions options);

}  // namespace collsim::mpi
