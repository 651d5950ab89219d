# A target of its own, so that the drop-in links no simulator.
collsim_library(reference SOURCES reference/*.cpp
  PUBLIC collsim::results PRIVATE Boost::headers fmt::fmt)
collsim_library(checker SOURCES *.cpp hazards/*.cpp provenance/*.cpp strided/*.cpp
  PUBLIC collsim::reference collsim::sim PRIVATE fmt::fmt)
collsim_library(verify COLD SOURCES campaign/*.cpp globals/*.cpp scaling/*.cpp
  PUBLIC collsim::checker collsim::workers PRIVATE collsim::json fmt::fmt ${CMAKE_DL_LIBS})
