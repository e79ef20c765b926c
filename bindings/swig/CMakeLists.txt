find_package(SWIG 4.1)
if(NOT SWIG_FOUND)
  message(STATUS "No SWIG: its Python and C# modules will not be built")
  return()
endif()

set(header ${PROJECT_SOURCE_DIR}/capi/include/cubind.h)
set(generated ${PROJECT_BINARY_DIR}/swig)
file(MAKE_DIRECTORY ${generated}/python ${generated}/csharp)
add_custom_target(swig)

# Makes the module `target` from cubind.i. OUTPUTS are the files in the language itself.
function(cubind_swig_module target language)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "OPTIONS;OUTPUTS;DEPENDS")
  set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${language}_wrap.cpp)
  add_custom_command(OUTPUT ${wrapper} ${arg_OUTPUTS}
    COMMAND ${SWIG_EXECUTABLE} -c++ -${language} -Werror ${arg_OPTIONS} -I${PROJECT_SOURCE_DIR}/capi/include
            -I${CMAKE_CURRENT_BINARY_DIR} -outdir ${generated}/${language} -o ${wrapper}
            ${CMAKE_CURRENT_SOURCE_DIR}/cubind.i
    DEPENDS cubind.i ${language}.i ${header} ${arg_DEPENDS}
    COMMENT "Generating the SWIG module for ${language}")
  add_library(${target} MODULE ${wrapper})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE cubind)
  target_compile_definitions(${target} PRIVATE CUBIND_VERSION_TEXT="${PROJECT_VERSION}")
  # So that a library that lacks some of the functions gets as far as the version check.
  target_link_options(${target} PRIVATE LINKER:-z,lazy)
  # As with libcubind, the interpreter may have loaded an older C++ runtime than the compiler's.
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
  # The wrappers only forward, and take twice as long to compile at -O3.
  target_compile_options(${target} PRIVATE -O1 -Wno-unused-parameter)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(swig ${target})
endfunction()

include(Results.cmake)
cubind_list_results(${header} ${CMAKE_CURRENT_BINARY_DIR}/results.i)
cubind_swig_module(cubind_swig csharp
  OPTIONS -namespace Cubind.Swig -dllimport cubind_swig -outfile Api.g.cs
  OUTPUTS ${generated}/csharp/Api.g.cs
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/results.i)

# 3.11 is the first whose stable ABI has buffers.
find_package(Python3 3.11 COMPONENTS Interpreter Development.Module)
if(Python3_FOUND)
  cubind_swig_module(_cubind_swig python OPTIONS -doxygen OUTPUTS ${generated}/python/cubind_swig.py)
  target_link_libraries(_cubind_swig PRIVATE Python3::Module)
  target_compile_definitions(_cubind_swig PRIVATE Py_LIMITED_API=0x030b0000)
  set_target_properties(_cubind_swig PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${generated}/python)
endif()
