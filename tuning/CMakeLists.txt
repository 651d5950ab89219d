collsim_library(tuning COLD SOURCES *.cpp auto/*.cpp
  PUBLIC collsim::launcher collsim::scenarios collsim::algorithms
  PRIVATE collsim::reports fmt::fmt)
