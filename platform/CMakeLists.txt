# A target of its own, because the sharp component reads what the platform writes.
collsim_library(sharp_grant SOURCES sharp_grant/*.cpp PUBLIC collsim::core PRIVATE fmt::fmt)

# Free of SimGrid, because the real-MPI runner links it.
collsim_library(platform SOURCES *.cpp node/*.cpp routing/*.cpp topology/*.cpp topology/site/*.cpp
  COLD_SOURCES handover.cpp validate.cpp simgrid_option.cpp *_export.cpp
  PUBLIC collsim::core collsim::sharp_grant
  PRIVATE fmt::fmt Boost::headers tsl::robin_map nlohmann_json::nlohmann_json)

add_subdirectory(simgrid)
