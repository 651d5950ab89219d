find_program(COLLSIM_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  add_test(NAME tuning.${name} COMMAND ${COLLSIM_TEST_PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(tuning.${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "COLLSIM_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
endforeach()

# The runner once more, against MPICH, so that one build can audit both libraries.
pkg_check_modules(Mpich REQUIRED IMPORTED_TARGET mpich)
set(mpi ${PROJECT_SOURCE_DIR}/mpi)
file(GLOB runner CONFIGURE_DEPENDS ${mpi}/executor/*.cpp ${mpi}/native/*.cpp ${mpi}/runner/*.cpp)
add_executable(mpich_runner ${runner})
target_link_libraries(mpich_runner PRIVATE
  collsim::algorithms collsim::job PkgConfig::Mpich fmt::fmt)
target_compile_definitions(mpich_runner PRIVATE MPICH_SKIP_MPICXX)
collsim_set_flags(mpich_runner COLD)
set_target_properties(mpich_runner PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
