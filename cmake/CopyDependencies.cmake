# Runs at install time, so that what is installed outlives the build folder and the environment that built it.
function(cubind_copy_dependencies library folder beside)
  cmake_path(APPEND CMAKE_INSTALL_PREFIX ${folder} OUTPUT_VARIABLE folder)
  cmake_path(APPEND CMAKE_INSTALL_PREFIX ${beside} OUTPUT_VARIABLE beside)

  # Not file(GET_RUNTIME_DEPENDENCIES), which can lose what follows the empty entries that pad a build's RPATH.
  execute_process(COMMAND ldd ${library} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  # Only those whose licences are in licenses/.
  string(REGEX MATCHALL "\tlib(dwarf|zstd|z)\\.so[^\n]*" lines "${listing}")
  foreach(line IN LISTS lines)
    if(NOT line MATCHES "\t([^ ]+) => (.+) \\(0x")
      message(FATAL_ERROR "${library} needs a library that the loader does not find:${line}")
    endif()
    set(name ${CMAKE_MATCH_1})
    file(REAL_PATH ${CMAKE_MATCH_2} path)
    if(NOT path MATCHES "^(/usr)?/lib(64)?/" AND NOT EXISTS ${beside}/${name})
      file(INSTALL DESTINATION ${folder} TYPE PROGRAM RENAME ${name} FILES ${path})
    endif()
  endforeach()
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} PARENT_SCOPE)
endfunction()
