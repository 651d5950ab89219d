# Open MPI's OpenSHMEM is the peer, so a build against another MPI library has no such test.
find_library(OSHMEM_LIBRARY oshmem)
find_program(OSHRUN_PROGRAM oshrun)
if(NOT "mpi" IN_LIST MPI_CXX_LIB_NAMES OR NOT OSHMEM_LIBRARY OR NOT OSHRUN_PROGRAM)
  message(STATUS "Not building the comparison with oshrun: it needs Open MPI with OpenSHMEM")
  return()
endif()

add_executable(beside_oshrun beside_oshrun.cpp)
target_link_libraries(beside_oshrun PRIVATE
  collsim::algorithms collsim::sim MPI::MPI_CXX ${OSHMEM_LIBRARY} fmt::fmt)
collsim_set_flags(beside_oshrun COLD)
# The library finds the program's static data by the symbol _end, which not every linker exports.
target_link_options(beside_oshrun PRIVATE -fuse-ld=bfd)
set_target_properties(beside_oshrun PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Without "memory ^patcher", Open MPI 4.1 crashes in shmem_finalize.
add_test(NAME shmem.OurReductionsEqualThoseOfOshrun
  COMMAND ${OSHRUN_PROGRAM} -np 5 --allow-run-as-root --oversubscribe --bind-to none
          --mca memory ^patcher --mca pml ob1 --mca btl self,vader --mca mpi_yield_when_idle 1
          -x UCX_TLS=self,sm $<TARGET_FILE:beside_oshrun>)
set_tests_properties(shmem.OurReductionsEqualThoseOfOshrun PROPERTIES TIMEOUT 300 PROCESSORS 2)
