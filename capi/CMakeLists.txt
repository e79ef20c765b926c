file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(cubind SHARED ${sources})
add_library(cubind::cubind ALIAS cubind)
target_sources(cubind PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/cubind.h)
# For projects whose CMake is too old for file sets.
include(GNUInstallDirs)
target_include_directories(cubind INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# A wheel cannot hold links, so there the library has its plain name alone.
if(NOT SKBUILD)
  set_target_properties(cubind PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
target_compile_definitions(cubind PRIVATE CUBIND_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(cubind PRIVATE cubind_runtime)
# With its own C++ runtime, the library loads beside whichever one the host program has. It is never unloaded,
# since it leaves exit handlers and thread-local objects behind.
target_link_options(cubind PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# An RPATH, unlike a RUNPATH, also serves the dependencies of the libdwarf that is installed with it.
target_link_options(cubind PRIVATE LINKER:--disable-new-dtags)
set_target_properties(cubind PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# A linker with a sysroot, such as conda's, looks for the library's dependencies only inside that.
if(CUBIND_libdwarf_LIBRARY)
  cmake_path(GET CUBIND_libdwarf_LIBRARY PARENT_PATH dependency_folder)
  target_link_options(cubind INTERFACE $<BUILD_INTERFACE:LINKER:-rpath-link,${dependency_folder}>)
endif()
