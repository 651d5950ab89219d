find_program(COLLSIM_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

pkg_check_modules(Mpich REQUIRED IMPORTED_TARGET mpich)
set(mpi ${PROJECT_SOURCE_DIR}/mpi)
file(GLOB sources CONFIGURE_DEPENDS
  ${mpi}/executor/*.cpp ${mpi}/native/topology.cpp ${mpi}/native/types.cpp
  ${mpi}/dropin/*.cpp ${mpi}/dropin/*/*.cpp)

# Defines tests/lib<name>.so: the drop-in and the MPI executor, compiled against `mpi_library`.
function(collsim_test_dropin name mpi_library)
  add_library(${name} MODULE ${ARGN} ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_BINARY_DIR}/include/mpi)
  target_link_libraries(${name} PRIVATE collsim::algorithms collsim::reference collsim::scenarios
    Boost::headers fmt::fmt ${mpi_library} ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:-z,defs LINKER:-Bsymbolic-functions
    LINKER:--version-script=${mpi}/dropin/exports.map)
  target_compile_definitions(${name} PRIVATE MPICH_SKIP_MPICXX)
  set_target_properties(${name} PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# So that one build tests both libraries.
collsim_test_dropin(mpich_dropin PkgConfig::Mpich)
collsim_set_flags(mpich_dropin COLD)

# For scripts/sanitize-mpi. Each is one translation unit, and links the ordinary libraries.
foreach(sanitizer address thread)
  collsim_test_dropin(openmpi_dropin_${sanitizer} MPI::MPI_CXX EXCLUDE_FROM_ALL)
  collsim_test_dropin(mpich_dropin_${sanitizer} PkgConfig::Mpich EXCLUDE_FROM_ALL)
  foreach(target openmpi_dropin_${sanitizer} mpich_dropin_${sanitizer})
    target_compile_options(${target} PRIVATE -fsanitize=${sanitizer} -O0 -g1 -w)
    target_link_options(${target} PRIVATE -fsanitize=${sanitizer})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endforeach()
endforeach()

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  add_test(NAME dropin.${name} COMMAND ${COLLSIM_TEST_PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(dropin.${name} PROPERTIES
    ENVIRONMENT COLLSIM_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600)
endforeach()
