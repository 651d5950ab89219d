#pragma once

#include <span>
#include <string>

#include "collsim/verify/campaign/shrink.hpp"

namespace collsim::audit {

/// A file name that differs from case to case, such as `allreduce-3fa85c.c`.
std::string program_name(const verify::Case& test);

/// A C program that needs only MPI. It makes the case's calls with the arguments that the runner
/// passes, works out the right result by itself, and exits with 0 only if the library gives it.
/// `launch_words` go between `mpirun -n RANKS` and the program in the command that it shows.
std::string program_for(const verify::FailedCase& failed,
                        std::span<const std::string> launch_words = {});

}  // namespace collsim::audit
