# SimGrid is linked so that the tests' many child processes need not each load it.
collsim_test(models SOURCES *.cpp
  LIBRARIES collsim::models collsim::sim collsim::algorithms PkgConfig::SimGrid)
add_dependencies(models_tests collsim_runners)
