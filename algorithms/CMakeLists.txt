# Shared, so that a plug-in can call these algorithms.
collsim_library(algorithms SHARED SOURCES *.cpp */*.cpp
  PUBLIC collsim::core PRIVATE collsim::sharp_grant fmt::fmt)
# Algorithms register themselves, so a program needs the library without naming any of its symbols.
target_link_options(collsim_algorithms INTERFACE LINKER:--no-as-needed)

# Each of our files has a namespace of its own. A file without one, written as a plug-in would be,
# is compiled alone, so that its names collide with none.
get_target_property(sources collsim_algorithms SOURCES)
foreach(source IN LISTS sources)
  file(STRINGS ${source} namespace REGEX "^namespace collsim::algorithms" LIMIT_COUNT 1)
  if(NOT namespace)
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()
