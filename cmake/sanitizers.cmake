if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "COLLSIM_SANITIZE needs clang: set CMAKE_CXX_COMPILER to clang++")
endif()

add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -gline-tables-only)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# The runtime is shared because our libraries may leave no symbol undefined.
execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
  OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET sanitizer_runtime PARENT_PATH sanitizer_directory)
add_link_options(-fsanitize=address,undefined -shared-libsan LINKER:-rpath,${sanitizer_directory})
