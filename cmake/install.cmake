include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(RELATIVE_PATH libraries_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

include(${CMAKE_CURRENT_LIST_DIR}/bundled_runtime.cmake)

# Installs every program and shared library of a directory. They find each other by relative paths,
# so the installed tree can be moved.
function(collsim_install_binaries directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "EXECUTABLE|SHARED|MODULE")
      continue()
    endif()
    set_target_properties(${target} PROPERTIES
      INSTALL_RPATH "$ORIGIN;$ORIGIN/${libraries_from_programs}" INSTALL_RPATH_USE_LINK_PATH ON)
    # CMake pads a build tree's path with empty entries, which mean the current directory. The rest
    # need that tree's absolute path, as launchers load them from copies and links.
    if(type STREQUAL EXECUTABLE OR target MATCHES "^collsim_(core|algorithms|simgrid)$")
      set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
    endif()
    if(target MATCHES "^collsim_(core|algorithms)$")
      # The version keeps a plug-in from being loaded by a collsim that it was not built for.
      set_target_properties(${target} PROPERTIES EXPORT_NAME ${CMAKE_MATCH_1}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
      install(TARGETS ${target} EXPORT collsim INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    else()
      install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
    endif()
    collsim_link_bundled_runtime(${target})
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    collsim_install_binaries(${child})
  endforeach()
endfunction()

collsim_install_binaries(${PROJECT_SOURCE_DIR})

# Installs the given headers, and those that they include.
function(collsim_install_headers)
  set(installed "")
  set(pending ${ARGN})
  while(pending)
    list(POP_FRONT pending header)
    if(header IN_LIST installed)
      continue()
    endif()
    list(APPEND installed ${header})
    cmake_path(GET header PARENT_PATH directory)
    install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/collsim/${directory})
    file(STRINGS ${header} includes REGEX "^#include \"collsim/")
    list(TRANSFORM includes REPLACE "^#include \"collsim/([^\"]+)\".*" "\\1")
    list(APPEND pending ${includes})
  endwhile()
endfunction()

file(GLOB patterns CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} algorithms/patterns/*.hpp)
collsim_install_headers(core/algorithm.hpp core/chain/component.hpp core/nodes.hpp core/op/op.hpp
                        core/together.hpp ${patterns})
install(DIRECTORY scenarios/examples platform/presets
        DESTINATION ${CMAKE_INSTALL_DATADIR}/collsim OPTIONAL)
file(GLOB schemas CONFIGURE_DEPENDS scenarios/*.json)
install(FILES ${schemas} DESTINATION ${CMAKE_INSTALL_DATADIR}/collsim)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/collsim)
install(EXPORT collsim NAMESPACE collsim:: FILE collsim-config.cmake DESTINATION ${package_directory})
write_basic_package_version_file(collsim-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/collsim-version.cmake DESTINATION ${package_directory}
        RENAME collsim-config-version.cmake)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The collsim project")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # They bring smpirun and mpirun.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libjs-chart.js, libsimgrid-dev, openmpi-bin")
  include(CPack)
endif()
