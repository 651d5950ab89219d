# install_test(<name> <script> [<argument>...]) runs a script with collsim installed and on the PATH.
function(install_test name script)
  add_test(NAME install.${name}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${ARGN})
  set_tests_properties(install.${name} PROPERTIES TIMEOUT 900 RESOURCE_LOCK install_manifest)
endfunction()

install_test(TheTutorialRunsAsPrinted tutorial.sh)
install_test(APluginBuiltWithClangPassesAndFails clang.sh)
install_test(APluginBuildsThroughFetchContent fetch_content.sh)
install_test(TheDebianPackageRunsOnEveryBackend package.sh)

# So that the tutorial is held to the project's warnings and lint.
add_library(tutorial_sources OBJECT ${PROJECT_SOURCE_DIR}/docs/tutorial/first_try.cpp)
add_library(tutorial_plugin MODULE ${PROJECT_SOURCE_DIR}/docs/tutorial/mended.cpp)
set_target_properties(tutorial_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
foreach(target tutorial_sources tutorial_plugin)
  target_link_libraries(${target} PRIVATE collsim::core)
  collsim_set_flags(${target} COLD)
endforeach()
