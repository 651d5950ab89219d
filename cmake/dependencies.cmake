find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(Boost REQUIRED)
find_package(tinyxml2 REQUIRED)
# Its large-file macro changes nothing on a 64-bit system, but would invalidate precompiled headers.
get_target_property(definitions tinyxml2::tinyxml2 INTERFACE_COMPILE_DEFINITIONS)
list(FILTER definitions EXCLUDE REGEX "_FILE_OFFSET_BITS|NOTFOUND")
set_target_properties(tinyxml2::tinyxml2 PROPERTIES INTERFACE_COMPILE_DEFINITIONS "${definitions}")

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
# FindMPI lists the library of the C++ bindings even so.
set(mpi_libraries ${MPI_CXX_LIBRARIES})
list(FILTER mpi_libraries EXCLUDE REGEX "/lib(mpi_cxx|mpichcxx|mpicxx)\\.")
set_target_properties(MPI::MPI_CXX PROPERTIES INTERFACE_LINK_LIBRARIES "${mpi_libraries}")

find_package(PkgConfig REQUIRED)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET simgrid)
