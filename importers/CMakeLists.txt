find_package(Boost REQUIRED COMPONENTS context)
pkg_check_modules(LibDw REQUIRED IMPORTED_TARGET libdw)

# Shared: the plug-ins of collsim-cc link it, and core loads it for a schedule.
collsim_library(importers SHARED SOURCES */*.cpp
  PRIVATE collsim::core Boost::context PkgConfig::LibDw tinyxml2::tinyxml2 ${CMAKE_DL_LIBS})
set_target_properties(collsim_importers PROPERTIES
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# collsim-cc finds its headers and the library by relative paths, so an installed tree can be moved.
function(collsim_configure_wrapper output bin_path include_path library_path)
  file(RELATIVE_PATH include_directory ${bin_path} ${include_path})
  file(RELATIVE_PATH library_directory ${bin_path} ${library_path})
  configure_file(c/collsim-cc.in ${output} @ONLY)
endfunction()

include(GNUInstallDirs)
collsim_configure_wrapper(${PROJECT_BINARY_DIR}/collsim-cc
  ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/c/include ${PROJECT_BINARY_DIR})
collsim_configure_wrapper(${CMAKE_CURRENT_BINARY_DIR}/collsim-cc ${CMAKE_INSTALL_FULL_BINDIR}
  ${CMAKE_INSTALL_FULL_INCLUDEDIR}/collsim/c ${CMAKE_INSTALL_FULL_LIBDIR})
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/collsim-cc TYPE BIN)
install(DIRECTORY c/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/collsim/c)
