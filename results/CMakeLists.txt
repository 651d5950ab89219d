collsim_library(results COLD SOURCES *.cpp PUBLIC collsim::core collsim::json PRIVATE fmt::fmt)
