# Shared, so that its algorithms are registered once in every program that links it.
collsim_library(libraries SHARED COLD SOURCES *.cpp */*.cpp
  PUBLIC collsim::algorithms collsim::platform
  PRIVATE fmt::fmt)
