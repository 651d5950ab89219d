#pragma once

#include "collsim/libraries/mpi/call_features.hpp"

namespace collsim::libraries {

/// The fixed rules of the `tuned` component up to Open MPI 4.0. Empty where 4.1 changed nothing.
std::string_view choose_open_mpi_4_0_algorithm(const CallFeatures& call);

/// The algorithm id that the fixed rules of Open MPI 4.1 and 5.0 give, or 0 if they have none.
int choose_open_mpi_4_1_id(const CallFeatures& call);

}  // namespace collsim::libraries
