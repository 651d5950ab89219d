collsim_library(support COLD SOURCES *.cpp PRIVATE Boost::headers fmt::fmt)
collsim_library(json COLD SOURCES json/*.cpp
  PUBLIC collsim::support nlohmann_json::nlohmann_json PRIVATE Boost::headers fmt::fmt)
collsim_library(workers COLD SOURCES process/*.cpp
  PUBLIC collsim::support PRIVATE fmt::fmt stdc++exp ${CMAKE_DL_LIBS})
