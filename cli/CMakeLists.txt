file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(collsim ${sources})
target_link_libraries(collsim PRIVATE
  collsim::algorithms collsim::launcher collsim::reports collsim::scenarios collsim::sim
  collsim::audit collsim::calibration collsim::models collsim::simulated
  collsim::tuning collsim::verify
  CLI11::CLI11 fmt::fmt)
target_compile_definitions(collsim PRIVATE COLLSIM_VERSION="${PROJECT_VERSION}")
collsim_expose_headers(collsim)
collsim_set_flags(collsim COLD)
