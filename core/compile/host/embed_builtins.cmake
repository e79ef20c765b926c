# Embeds builtins/ in the library. The build runs this same file as a script to write the embedded copy.
set(builtins_folder ${CMAKE_CURRENT_LIST_DIR}/builtins)
# The host backend shares this header with the code that it loads.
set(abi ${CMAKE_CURRENT_LIST_DIR}/../../program/host_abi.h)

if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE builtins CONFIGURE_DEPENDS ${builtins_folder}/*.h)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/host_builtins.cpp)
  add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${builtins} ${abi} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the host device's headers"
    VERBATIM)
  target_sources(cubind_compile PRIVATE ${embedded})
  return()
endif()

file(READ ${abi} text)
set(entries "      {\"cubind/abi.h\", R\"cubind(${text})cubind\"},\n")
file(GLOB_RECURSE builtins RELATIVE ${builtins_folder} ${builtins_folder}/*.h)
foreach(name IN LISTS builtins)
  file(READ ${builtins_folder}/${name} text)
  string(APPEND entries "      {\"${name}\", R\"cubind(${text})cubind\"},\n")
endforeach()

file(WRITE ${OUTPUT} "// Written by embed_builtins.cmake.
#include \"compile/host/host_headers.h\"

namespace cubind {

std::span<const EmbeddedFile> host_builtin_files() {
  static constexpr EmbeddedFile kFiles[] = {
${entries}  };
  return kFiles;
}

}  // namespace cubind
")
