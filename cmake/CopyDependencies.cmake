# Runs at install time, so that what is installed outlives the build folder and the environment that built it.
function(cubind_copy_dependencies library folder beside)
  # Only those whose licences are in licenses/.
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${library} RESOLVED_DEPENDENCIES_VAR found
    CONFLICTING_DEPENDENCIES_PREFIX twice
    PRE_INCLUDE_REGEXES "^lib(dwarf|zstd|z)\\.so" PRE_EXCLUDE_REGEXES ".")
  foreach(name IN LISTS twice_FILENAMES)
    list(GET twice_${name} 0 first)
    list(APPEND found ${first})
  endforeach()

  cmake_path(APPEND CMAKE_INSTALL_PREFIX ${folder} OUTPUT_VARIABLE folder)
  cmake_path(APPEND CMAKE_INSTALL_PREFIX ${beside} OUTPUT_VARIABLE beside)
  foreach(path IN LISTS found)
    cmake_path(GET path FILENAME name)
    if(NOT path MATCHES "^(/usr)?/lib(64)?/" AND NOT EXISTS ${beside}/${name})
      file(REAL_PATH ${path} real)
      file(INSTALL DESTINATION ${folder} TYPE PROGRAM RENAME ${name} FILES ${real})
    endif()
  endforeach()
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} PARENT_SCOPE)
endfunction()
