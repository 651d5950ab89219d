find_package(rapidcheck REQUIRED)

set(parsed collsim::algorithms collsim::calibration collsim::importers
  collsim::platform_simgrid collsim::verify collsim::models collsim::workloads)
collsim_test(parsers SOURCES parsers.cpp traces.cpp properties_test.cpp LIBRARIES ${parsed} rapidcheck)

# Only scripts/fuzz builds it.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzzer EXCLUDE_FROM_ALL parsers.cpp traces.cpp fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE ${parsed} fmt::fmt)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  collsim_set_flags(fuzzer)
endif()
