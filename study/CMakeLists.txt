collsim_library(study COLD SOURCES *.cpp
  PUBLIC collsim::reports collsim::scenarios PRIVATE fmt::fmt)

# Apart, because the real-MPI runner links the above and no network model.
collsim_library(simulated COLD SOURCES simulated/*.cpp
  PUBLIC collsim::study collsim::verify collsim::workloads PRIVATE collsim::models fmt::fmt)
