pkg_check_modules(LibElf REQUIRED IMPORTED_TARGET libelf)
collsim_library(audit COLD SOURCES *.cpp
  PUBLIC collsim::launcher PRIVATE collsim::workers PkgConfig::LibElf fmt::fmt)
