# The installed tree brings the compiler's C++ library, since the system's may be too old.
#
# Its file name differs from its soname. So where it is loaded first, it also serves whatever asks
# for libstdc++.so.6. Where the system's is loaded first, as under smpirun or in a user's C++
# program, it is loaded too and adds the newer symbols. ldconfig ignores a name without "lib".
set(collsim_runtime_name collsim-libstdc++.so.6)

execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
                OUTPUT_VARIABLE collsim_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH ${collsim_runtime} collsim_runtime)
install(FILES ${collsim_runtime} DESTINATION ${CMAKE_INSTALL_LIBDIR} RENAME ${collsim_runtime_name})
install(CODE "
  find_program(patchelf patchelf REQUIRED)
  set(runtime \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_LIBDIR}/${collsim_runtime_name}\")
  execute_process(COMMAND \"${CMAKE_STRIP}\" --strip-unneeded \${runtime} COMMAND_ERROR_IS_FATAL ANY)")

# Call it after the target's install rule.
function(collsim_link_bundled_runtime target)
  set(directory $<IF:$<STREQUAL:$<TARGET_PROPERTY:${target},TYPE>,EXECUTABLE>,${CMAKE_INSTALL_BINDIR},${CMAKE_INSTALL_LIBDIR}>)
  install(CODE "
    execute_process(COMMAND \${patchelf} --replace-needed libstdc++.so.6 ${collsim_runtime_name}
      \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${directory}/$<TARGET_FILE_NAME:${target}>\"
      COMMAND_ERROR_IS_FATAL ANY)")
endfunction()
