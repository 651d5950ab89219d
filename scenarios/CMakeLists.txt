# Free of SimGrid and of the simulator, because the drop-in links it.
collsim_library(scenarios COLD SOURCES *.cpp
  PUBLIC collsim::json collsim::libraries collsim::model_names collsim::platform collsim::results
         collsim::workload_description
  PRIVATE collsim::reference Boost::headers fmt::fmt tinyxml2::tinyxml2)
collsim_embed(presets.inc ${PROJECT_SOURCE_DIR}/platform/presets/*.json)
target_include_directories(collsim_scenarios PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
