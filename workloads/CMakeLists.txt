# Apart, because reading a scenario needs a trace's rank count, and no simulator.
collsim_library(workload_description SOURCES *.cpp PUBLIC collsim::core PRIVATE fmt::fmt)

collsim_library(workload_graph SOURCES graph/*.cpp
  PUBLIC collsim::workload_description tsl::robin_map PRIVATE collsim::reference)

find_package(ZLIB REQUIRED)
find_path(COLLSIM_PROTOZERO_INCLUDE_DIRECTORY protozero/pbf_reader.hpp REQUIRED)
collsim_library(chakra SOURCES chakra/*.cpp
  PUBLIC collsim::workload_graph PRIVATE fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_include_directories(collsim_chakra SYSTEM PRIVATE ${COLLSIM_PROTOZERO_INCLUDE_DIRECTORY})

collsim_library(workloads SOURCES readers/*.cpp generators/*.cpp replay/*.cpp
  PUBLIC collsim::workload_graph collsim::sim PRIVATE collsim::chakra fmt::fmt tsl::robin_map)
