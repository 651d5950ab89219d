# smpirun loads its program as a library.
add_library(check_loop MODULE check_loop.cpp)
target_link_libraries(check_loop PRIVATE collsim_smpi_api)
collsim_set_flags(check_loop)
set_target_properties(check_loop PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

collsim_benchmark(verify_bench SOURCES verify_bench.cpp
  LIBRARIES collsim::algorithms collsim::verify collsim::models benchmark::benchmark_main)
add_dependencies(verify_bench check_loop)
target_compile_definitions(verify_bench PRIVATE
  CHECK_LOOP_DIRECTORY="$<TARGET_FILE_DIR:check_loop>")
configure_file(cluster.xml ${PROJECT_BINARY_DIR}/bench/check_loop.xml COPYONLY)
