collsim_test(scenarios SOURCES *.cpp LIBRARIES collsim::scenarios collsim::workers)
