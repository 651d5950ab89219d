# version_adapter.hpp holds what differs between these releases.
if(NOT SimGrid_VERSION MATCHES "^(3\\.32|4\\.[0-9]+)($|[^0-9])")
  message(FATAL_ERROR "collsim needs SimGrid 3.32 or 4, and pkg-config finds ${SimGrid_VERSION}.")
endif()

collsim_library(platform_simgrid COLD SOURCES *.cpp
  PUBLIC collsim::platform PkgConfig::SimGrid tsl::robin_map
  PRIVATE fmt::fmt Boost::headers tinyxml2::tinyxml2)

# What smpirun loads as its -platform.
add_library(collsim_smpi_platform MODULE smpi/load_platform.cpp)
target_link_libraries(collsim_smpi_platform PRIVATE collsim::platform_simgrid)
# SimGrid closes the library before it destroys our callbacks.
target_link_options(collsim_smpi_platform PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
collsim_set_flags(collsim_smpi_platform COLD)
