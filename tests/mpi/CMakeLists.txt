collsim_test(mpi_types SOURCES types_test.cpp LIBRARIES collsim::mpi)

add_library(launch_faults MODULE plugins/faults.cpp)
target_link_libraries(launch_faults PRIVATE collsim::core)
collsim_set_flags(launch_faults COLD)

# GoogleTest programs whose tests run on every rank. launch_tests starts them.
foreach(name executor dropin)
  add_executable(${name}_ranks ranks/${name}_ranks.cpp ranks/main.cpp)
  target_link_libraries(${name}_ranks PRIVATE MPI::MPI_CXX GTest::gmock)
  target_include_directories(${name}_ranks PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  collsim_set_flags(${name}_ranks TEST)
  set_target_properties(${name}_ranks PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
target_link_libraries(executor_ranks PRIVATE collsim::mpi collsim::algorithms)

collsim_test(launch SOURCES launch/*.cpp
  LIBRARIES collsim::launcher collsim::algorithms collsim::models collsim::reports)
target_compile_definitions(launch_tests PRIVATE
  BUILD_DIRECTORY="${PROJECT_BINARY_DIR}" FAULTS_PLUGIN="$<TARGET_FILE:launch_faults>"
  PROGRAMS_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}/programs"
  SCALAPACK_TESTS="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/scalapack/openmpi-tests")
add_dependencies(launch_tests
  collsim collsim_runners collsim_pmpi collsim_pmpi_smpi launch_faults executor_ranks dropin_ranks)
