collsim_test(platform SOURCES *.cpp LIBRARIES collsim::platform_simgrid collsim::scenarios)

# A program that is not collsim's, to run on an exported platform.
add_library(smpi_program MODULE ${PROJECT_SOURCE_DIR}/bench/smpirun/peer.cpp)
target_link_libraries(smpi_program PRIVATE collsim_smpi_api)
add_dependencies(platform_tests collsim smpi_program)
target_compile_definitions(platform_tests PRIVATE
  COLLSIM_PROGRAM="$<TARGET_FILE:collsim>" SMPI_PROGRAM="$<TARGET_FILE:smpi_program>")
add_dependencies(platform_tests collsim_runners)
