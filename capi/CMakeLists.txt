file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(cubind SHARED ${sources})
target_include_directories(cubind PUBLIC include)
target_compile_definitions(cubind PRIVATE CUBIND_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(cubind PRIVATE cubind_runtime)
# With its own C++ runtime, the library loads beside whichever one the host program has. It is never unloaded,
# since it leaves exit handlers and thread-local objects behind.
target_link_options(cubind PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(cubind PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# A linker with a sysroot, such as conda's, looks for the library's dependencies only inside that.
cmake_path(GET CUBIND_libdwarf_LIBRARY PARENT_PATH dependency_folder)
target_link_options(cubind INTERFACE LINKER:-rpath-link,${dependency_folder})
