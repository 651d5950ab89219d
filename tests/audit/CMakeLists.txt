string(REGEX REPLACE "mpi(cxx|c\\+\\+|CC)([^/]*)$" "mpicc\\2" mpicc "${MPI_CXX_COMPILER}")

collsim_test(audit SOURCES *.cpp LIBRARIES collsim::audit nlohmann_json::nlohmann_json)
target_compile_definitions(audit_tests PRIVATE BUILD_DIRECTORY="${PROJECT_BINARY_DIR}" MPICC="${mpicc}"
  FAULTY_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/faulty_collectives.c")
add_dependencies(audit_tests collsim)
add_dependencies(audit_tests collsim_runners)
