find_package(Eigen3 REQUIRED NO_MODULE)
collsim_library(calibration COLD SOURCES *.cpp readers/*.cpp
  PUBLIC collsim::scenarios collsim::reports
  PRIVATE collsim::models collsim::sim Boost::headers Eigen3::Eigen fmt::fmt)
