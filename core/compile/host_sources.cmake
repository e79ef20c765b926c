# Embeds host_builtins/ in the library. The build runs this same file as a script to write the embedded copy.
set(builtins_folder ${CMAKE_CURRENT_LIST_DIR}/host_builtins)

if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE builtins CONFIGURE_DEPENDS ${builtins_folder}/*.h)
  file(GLOB drivers CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/host_*.cpp)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/host_builtins.cpp)
  add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${builtins} ${drivers} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the host device's headers"
    VERBATIM)
  target_sources(cubind_compile PRIVATE ${embedded})
  return()
endif()

set(entries "")
file(GLOB_RECURSE builtins RELATIVE ${builtins_folder} ${builtins_folder}/*.h)
foreach(name IN LISTS builtins)
  file(READ ${builtins_folder}/${name} text)
  string(APPEND entries "      {\"${name}\", R\"cubind(${text})cubind\"},\n")
endforeach()

string(SHA256 digest "${entries}")
file(GLOB drivers ${CMAKE_CURRENT_LIST_DIR}/host_*.cpp)
foreach(path IN LISTS drivers)
  file(SHA256 ${path} part)
  string(SHA256 digest "${digest}${part}")
endforeach()

file(WRITE ${OUTPUT} "// Written by host_sources.cmake.
#include \"compile/host_headers.h\"

namespace cubind {

std::span<const EmbeddedFile> host_builtin_files() {
  static constexpr EmbeddedFile kFiles[] = {
${entries}  };
  return kFiles;
}

std::string_view host_sources_digest() { return \"${digest}\"; }

}  // namespace cubind
")
