# The executor needs no SimGrid, so that the verifier can be linked into a real MPI program.
collsim_library(sim SOURCES executor/*.cpp analysis/*.cpp symmetry/*.cpp
  PUBLIC collsim::platform collsim::results tsl::robin_map
  PRIVATE fmt::fmt)

add_subdirectory(network)
