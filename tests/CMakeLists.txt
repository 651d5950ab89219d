find_package(GTest REQUIRED)
include(GoogleTest)

# Not fmt: precompiled without optimisation, its pragma would reach the code after it.
collsim_precompile_tier(TEST <chrono> <filesystem> <fstream> <random> <gmock/gmock.h>)
target_link_libraries(collsim_precompiled_TEST PRIVATE GTest::gmock)

# collsim_test(<name> SOURCES <glob>... LIBRARIES <library>...) defines the program <name>_tests.
function(collsim_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_executable(${name}_tests ${sources})
  collsim_set_flags(${name}_tests TEST)
  target_link_libraries(${name}_tests PRIVATE ${arg_LIBRARIES} GTest::gmock_main)
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(${name}_tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 600)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
