# What `cmake --install` gives: a prefix for C, or under scikit-build-core the native part of the wheel.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Sets the RPATH of a file that was just installed. INSTALL_RPATH would leave in what conda's compiler adds itself.
function(cubind_install_rpath folder target rpath)
  # The built file holds that RPATH too. CMake would make room for it with empty entries, which mean the current folder.
  set(built ${rpath} $ORIGIN/../lib)
  foreach(library IN ITEMS ${CUBIND_libdwarf_LIBRARY} ${CUBIND_zstd_LIBRARY} ${CUBIND_lz4_LIBRARY}
                           ${CUBIND_utf8proc_LIBRARY})
    if(library)
      cmake_path(GET library PARENT_PATH library_folder)
      list(APPEND built ${library_folder})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${built}" BUILD_WITH_INSTALL_RPATH ON)
  install(CODE "
    cmake_path(APPEND CMAKE_INSTALL_PREFIX [[${folder}]] [[$<TARGET_FILE_NAME:${target}>]] OUTPUT_VARIABLE file)
    file(RPATH_SET FILE \"\$ENV{DESTDIR}\${file}\" NEW_RPATH [[${rpath}]])" ${ARGN})
endfunction()

# Copies into `folder` the shared libraries that cubind needs and would not find in the system or in `beside`.
function(cubind_install_dependencies folder beside)
  if(CMAKE_CROSSCOMPILING)
    message(WARNING "When cross-compiling, the shared libraries that cubind needs are not installed with it")
    return()
  endif()
  # The command needs all that the library does, and utf8proc.
  install(CODE "
    include([[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CopyDependencies.cmake]])
    cubind_copy_dependencies([[$<TARGET_FILE:cubind_cli>]] [[${folder}]] [[${beside}]])" ${ARGN})
endfunction()

if(SKBUILD)
  install(TARGETS cubind DESTINATION cubind COMPONENT wheel)
  cubind_install_rpath(cubind cubind $ORIGIN COMPONENT wheel)
  if(TARGET cubind_speedups)
    install(TARGETS cubind_speedups DESTINATION cubind COMPONENT wheel)
    cubind_install_rpath(cubind cubind_speedups $ORIGIN COMPONENT wheel)
  endif()
  if(TARGET cubind_cli)
    install(TARGETS cubind_cli DESTINATION cubind/bin COMPONENT wheel)
    cubind_install_rpath(cubind/bin cubind_cli $ORIGIN/.. COMPONENT wheel)
  endif()
  # A component of its own, since a wheel for other machines leaves this job to auditwheel.
  cubind_install_dependencies(cubind cubind COMPONENT wheel_dependencies)
  return()
endif()

install(TARGETS cubind EXPORT cubind FILE_SET HEADERS)
cubind_install_rpath(${CMAKE_INSTALL_LIBDIR} cubind $ORIGIN/cubind:$ORIGIN)
cubind_install_dependencies(${CMAKE_INSTALL_LIBDIR}/cubind ${CMAKE_INSTALL_LIBDIR})

if(TARGET cubind_cli)
  install(TARGETS cubind_cli)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  cubind_install_rpath(${CMAKE_INSTALL_BINDIR} cubind_cli $ORIGIN/${bin_to_lib}/cubind:$ORIGIN/${bin_to_lib})
endif()

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/cubind)
install(DIRECTORY licenses DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/cubind)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cubind)
install(EXPORT cubind NAMESPACE cubind:: FILE cubind-targets.cmake DESTINATION ${package_dir})
# Not in the build folder's root, where find_package would take them for a package.
write_basic_package_version_file(package/cubind-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/cubind-config.cmake ${PROJECT_BINARY_DIR}/package/cubind-config-version.cmake
  DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
file(RELATIVE_PATH prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/cubind.pc.in package/cubind.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/cubind.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
