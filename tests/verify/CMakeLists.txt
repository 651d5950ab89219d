function(verify_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE collsim::algorithms)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  collsim_set_flags(${name} COLD)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(verify_tests ${name})
endfunction()

collsim_test(verify SOURCES *.cpp
  LIBRARIES collsim::algorithms collsim::verify collsim::reports nlohmann_json::nlohmann_json)
target_compile_definitions(verify_tests PRIVATE
  BUILD_DIRECTORY="${PROJECT_BINARY_DIR}" SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")
add_dependencies(verify_tests collsim)

file(GLOB variants CONFIGURE_DEPENDS faulty/*.cpp)
verify_plugin(faulty ${variants})
# Each file has its own enum of flaws.
set_target_properties(faulty PROPERTIES UNITY_BUILD OFF)
verify_plugin(unruly unruly/unruly.cpp)
verify_plugin(unloadable unruly/unloadable.cpp)

add_test(NAME verify.TheCatalogueGivesNoFinding COMMAND collsim verify)
add_dependencies(verify_tests collsim_runners)
