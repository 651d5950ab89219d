cmake_minimum_required(VERSION 4.4)
project(collsim VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A simulator and correctness harness for MPI collective algorithms")

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "collsim needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_VERSION}. Set CXX to a newer one, and use a new build directory.")
endif()

option(COLLSIM_BUILD_TESTS "Build the tests" OFF)
option(COLLSIM_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(COLLSIM_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(COLLSIM_UNITY_BUILD "Compile the sources of each directory together" ON)
option(COLLSIM_SANITIZE "Build with clang's AddressSanitizer and UBSan" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # There are none, and scanning reads every file twice.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(COLLSIM_CCACHE ccache)
if(COLLSIM_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without these settings ccache misses on every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND CMAKE_CXX_COMPILER_LAUNCHER CCACHE_COMPILERTYPE=gcc)
  endif()
  list(APPEND CMAKE_CXX_COMPILER_LAUNCHER ${COLLSIM_CCACHE})
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/targets.cmake)
if(COLLSIM_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()

collsim_precompile_tier(HOT <fmt/format.h>)
collsim_precompile_tier(COLD <chrono> <filesystem> <fstream> <fmt/format.h> <nlohmann/json.hpp>)

foreach(directory IN ITEMS
    support
    core
    results
    algorithms
    importers
    platform
    libraries
    sim
    verify
    workloads
    scenarios
    reports
    study
    calibration
    tuning
    mpi
    audit
    cli)
  add_subdirectory(${directory})
endforeach()
target_compile_definitions(collsim_core PRIVATE $<$<BOOL:${COLLSIM_SANITIZE}>:COLLSIM_SANITIZE>)
# Before the tests and benchmarks are defined, as it installs every program that it finds.
include(cmake/install.cmake)

if(COLLSIM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(COLLSIM_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
