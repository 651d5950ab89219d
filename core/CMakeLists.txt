# Shared, so that a plug-in and the program that loads it see one registry.
collsim_library(core SHARED SOURCES *.cpp */*.cpp
  PUBLIC $<BUILD_INTERFACE:collsim::support>
  PRIVATE Boost::headers fmt::fmt tsl::robin_map ${CMAKE_DL_LIBS})
