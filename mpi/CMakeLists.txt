collsim_library(job COLD SOURCES job/*.cpp
  PUBLIC collsim::verify collsim::study PRIVATE CLI11::CLI11 fmt::fmt)

collsim_library(launcher COLD SOURCES launcher/*.cpp
  PUBLIC collsim::job PRIVATE collsim::models collsim::sim collsim::simulated fmt::fmt)
include(GNUInstallDirs)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(collsim_launcher PRIVATE
  COLLSIM_MPIEXEC="${MPIEXEC_EXECUTABLE}" COLLSIM_LIBRARIES_FROM_PROGRAMS="${libraries}")

# SMPI needs neither its compiler wrapper nor its macros: its mpi.h and libsimgrid are enough.
find_path(SMPI_INCLUDE_DIR smpi/mpi.h HINTS ${SimGrid_INCLUDE_DIRS} REQUIRED)
add_library(collsim_smpi_api INTERFACE)
target_include_directories(collsim_smpi_api SYSTEM INTERFACE ${SMPI_INCLUDE_DIR}/smpi)
target_link_libraries(collsim_smpi_api INTERFACE PkgConfig::SimGrid)

# The same sources are built against each MPI. SimGrid has MPI symbols of its own, so nothing that
# is built for the real library may link it.
collsim_library(mpi SOURCES executor/*.cpp native/*.cpp
  PUBLIC collsim::core collsim::platform MPI::MPI_CXX PRIVATE fmt::fmt)
collsim_library(smpi COLD SOURCES executor/*.cpp native/*.cpp
  PUBLIC collsim::core collsim::platform collsim_smpi_api PRIVATE fmt::fmt)

file(GLOB runner_sources CONFIGURE_DEPENDS runner/*.cpp)
add_executable(collsim-mpi ${runner_sources})
target_link_libraries(collsim-mpi PRIVATE collsim::mpi)
add_library(collsim_smpi_runner MODULE ${runner_sources})
target_link_libraries(collsim_smpi_runner PRIVATE collsim::smpi)
target_link_options(collsim_smpi_runner PRIVATE LINKER:-z,defs)
foreach(runner collsim-mpi collsim_smpi_runner)
  target_link_libraries(${runner} PRIVATE collsim::algorithms collsim::job)
  collsim_set_flags(${runner} COLD)
endforeach()

# smpirun loads its program as a library.
add_library(collsim-smpi MODULE smpi_entry/main.cpp)
set_target_properties(collsim-smpi PROPERTIES PREFIX "" SUFFIX "")
target_compile_definitions(collsim-smpi PRIVATE COLLSIM_LIBRARIES_FROM_PROGRAMS="${libraries}")
target_link_options(collsim-smpi PRIVATE LINKER:--as-needed)
collsim_set_tier_flags(collsim-smpi COLD)
add_dependencies(collsim-smpi collsim_smpi_runner)

# What the collsim program loads or launches on demand.
add_custom_target(collsim_runners DEPENDS collsim_importers collsim_simgrid collsim_smpi_platform)
# The sanitized tests launch nothing.
if(NOT COLLSIM_SANITIZE)
  add_dependencies(collsim_runners collsim-mpi collsim-smpi)
endif()

function(collsim_dropin name flavour)
  collsim_library(${name} SHARED ${ARGN} SOURCES dropin/*.cpp dropin/*/*.cpp
    PRIVATE collsim::${flavour} collsim::algorithms collsim::reference collsim::scenarios
            Boost::headers fmt::fmt ${CMAKE_DL_LIBS})
  target_link_options(collsim_${name} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/dropin/exports.map)
endfunction()
collsim_dropin(pmpi mpi)
collsim_dropin(pmpi_smpi smpi COLD)
# Its sources do not differ by library, so they are linted once.
set_target_properties(collsim_pmpi_smpi PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
