# Apart, because a scenario names a model even where SimGrid cannot be linked.
collsim_library(model_names SOURCES names/*.cpp PUBLIC collsim::core)

collsim_library(models SOURCES *.cpp flow/*.cpp
  PUBLIC collsim::model_names collsim::platform tsl::robin_map PRIVATE ${CMAKE_DL_LIBS})

# Loaded on demand: see simgrid_library.hpp.
file(GLOB simgrid_sources CONFIGURE_DEPENDS simgrid/*.cpp)
add_library(collsim_simgrid MODULE ${simgrid_sources})
target_link_libraries(collsim_simgrid PRIVATE collsim::model_names collsim::platform_simgrid)
target_link_options(collsim_simgrid PRIVATE LINKER:-z,defs)
collsim_set_flags(collsim_simgrid)
