# Compiles the sources of each directory as one translation unit: most files are so short that
# parsing their headers would be most of the build. Names in unnamed namespaces must not collide.
function(collsim_group_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${COLLSIM_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    # These libraries take most of a minute to optimise and no time to run, so a file that uses one
    # is compiled alone, unoptimised, and seldom again.
    file(STRINGS ${source} slow_includes REGEX "^#include <(CLI|Eigen|unsupported)/" LIMIT_COUNT 1)
    if(slow_includes AND NOT target MATCHES "_tests$")
      set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

# Sets the warnings and the optimisation level of a tier:
#   HOT   code with inner loops
#   COLD  code that would take longer to optimise than it ever takes to run
#   TEST  test code, whose work is done in the libraries
function(collsim_set_tier_flags target tier)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wnon-virtual-dtor -Woverloaded-virtual
    -Wno-sign-conversion -Wno-missing-field-initializers
    -fno-semantic-interposition
    -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=
    # Programs too, or they could not share the libraries' precompiled header.
    -fPIC
    # smpirun gives each rank its own statics only if they are not GNU-unique symbols.
    $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>
    # It takes the sources of a unity build for headers.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  if(tier STREQUAL HOT)
    # Of what -O3 adds, only vectorisation is worth its compile time.
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>
      $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-fvect-cost-model=dynamic>)
  elseif(tier STREQUAL COLD)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:-Og>)
  elseif(tier STREQUAL TEST)
    target_compile_options(${target} PRIVATE -O0)
  endif()
  target_link_libraries(${target} PRIVATE fmt::fmt)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${COLLSIM_WARNINGS_AS_ERRORS})
endfunction()

# Precompiles the standard library and the given headers once for all targets of a tier.
function(collsim_precompile_tier tier)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(collsim_precompiled_${tier} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
  collsim_set_tier_flags(collsim_precompiled_${tier} ${tier})
  set_target_properties(collsim_precompiled_${tier} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_precompile_headers(collsim_precompiled_${tier} PRIVATE
    <algorithm> <array> <cmath> <coroutine> <deque> <expected> <functional> <list> <map> <memory>
    <numeric> <optional> <ranges> <set> <span> <stdexcept> <string> <unordered_map> <variant> <vector>
    ${ARGN})
endfunction()

# collsim_set_flags(<target> [HOT|COLD|TEST]) builds a target as all of collsim's own code is built.
function(collsim_set_flags target)
  set(tier ${ARGN} HOT)
  list(GET tier 0 tier)
  collsim_set_tier_flags(${target} ${tier})
  collsim_group_sources(${target})
  target_precompile_headers(${target} REUSE_FROM collsim_precompiled_${tier})
endfunction()

# Makes the current directory's headers visible as "collsim/<directory>/..." to `target` and to what
# links it. Nothing else sees them, so a wrong-way include fails to compile.
function(collsim_expose_headers target)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX MATCH "^[^/]+" directory ${path})
  set(root ${PROJECT_BINARY_DIR}/include/${directory})
  file(MAKE_DIRECTORY ${root}/collsim)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${directory} ${root}/collsim/${directory} SYMBOLIC)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${root}>)
endfunction()

# collsim_library(<name> [SHARED] [COLD] SOURCES <glob>... [COLD_SOURCES <glob>...]
#                 [PUBLIC <library>...] [PRIVATE <library>...])
# defines collsim_<name> and its alias collsim::<name>. COLD_SOURCES are the cold part of a hot one.
function(collsim_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SHARED;COLD" "" "SOURCES;COLD_SOURCES;PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  if(arg_COLD_SOURCES)
    file(GLOB cold_sources CONFIGURE_DEPENDS ${arg_COLD_SOURCES})
    list(REMOVE_ITEM sources ${cold_sources})
    add_library(collsim_${name}_cold OBJECT ${cold_sources})
    target_link_libraries(collsim_${name}_cold PRIVATE ${arg_PUBLIC} ${arg_PRIVATE})
    collsim_expose_headers(collsim_${name}_cold)
    collsim_set_flags(collsim_${name}_cold COLD)
  endif()
  if(arg_SHARED)
    add_library(collsim_${name} SHARED ${sources})
    target_link_options(collsim_${name} PRIVATE LINKER:-z,defs LINKER:-Bsymbolic-functions)
  else()
    add_library(collsim_${name} STATIC ${sources})
  endif()
  if(arg_COLD_SOURCES)
    target_sources(collsim_${name} PRIVATE $<TARGET_OBJECTS:collsim_${name}_cold>)
  endif()
  add_library(collsim::${name} ALIAS collsim_${name})
  target_compile_features(collsim_${name} PUBLIC cxx_std_23)
  target_link_libraries(collsim_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  collsim_expose_headers(collsim_${name})
  if(arg_COLD)
    collsim_set_flags(collsim_${name} COLD)
  else()
    collsim_set_flags(collsim_${name} HOT)
  endif()
endfunction()
