# The system's own Python comes first, since that is where Debian puts jsonschema.
find_program(COLLSIM_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

add_library(study_plugin MODULE plugin.cpp)
target_link_libraries(study_plugin PRIVATE collsim::algorithms)
collsim_set_flags(study_plugin COLD)
set_target_properties(study_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# With debug information and no inlining, so that backtraces have its lines.
add_library(verdicts_plugin MODULE verdicts_plugin.cpp)
target_link_libraries(verdicts_plugin PRIVATE collsim::algorithms)
collsim_set_tier_flags(verdicts_plugin TEST)
target_compile_options(verdicts_plugin PRIVATE -g1)
set_target_properties(verdicts_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(misdeclared_plugin MODULE misdeclared_plugin.cpp)
target_link_libraries(misdeclared_plugin PRIVATE collsim::algorithms)
collsim_set_flags(misdeclared_plugin COLD)
set_target_properties(misdeclared_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(neighborhood_plugin MODULE neighborhood_plugin.cpp)
target_link_libraries(neighborhood_plugin PRIVATE collsim::algorithms)
collsim_set_flags(neighborhood_plugin COLD)
set_target_properties(neighborhood_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM suites REPLACE "\\.py$" "")
list(TRANSFORM suites REPLACE "^test_docs$" test_docs.Manual)
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/docs/*.md)
list(APPEND pages README.md CONTRIBUTING.md)
list(TRANSFORM pages REPLACE "(.*)\\.md$" "test_docs.Commands.test_\\1")
foreach(name IN LISTS suites pages)
  add_test(NAME cli.${name} COMMAND ${COLLSIM_TEST_PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli.${name} PROPERTIES
    ENVIRONMENT COLLSIM_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600)
endforeach()
