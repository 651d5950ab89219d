collsim_benchmark(study_bench SOURCES *.cpp
  LIBRARIES collsim::algorithms collsim::models collsim::scenarios collsim::sim benchmark::benchmark_main)
target_compile_definitions(study_bench PRIVATE
  PROGRAM="$<TARGET_FILE:collsim>" SCENARIOS="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(study_bench collsim)
