cmake_minimum_required(VERSION 3.25)
project(cubind VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "CUDA modules, globals and kernels, checked against the types that the compiler saw")

option(CUBIND_BUILD_TESTS "Build the tests, samples and benchmarks" OFF)
option(CUBIND_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(CUBIND_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Before the warnings, which are for our own code.
include(cmake/Dependencies.cmake)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${CUBIND_WARNINGS_AS_ERRORS}>:-Werror>)

# Each target is one translation unit. Parsing the headers once halves the build, and clang-tidy's time too.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each target as one unit")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# For a file whose private names clash with another's in the same folder.
function(cubind_compile_alone)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

include(cmake/Sanitizers.cmake)
add_subdirectory(core)
add_subdirectory(capi)
add_subdirectory(bindings/cli)
add_subdirectory(bindings/python)
include(cmake/Install.cmake)

if(CUBIND_BUILD_TESTS)
  enable_testing()
  add_subdirectory(bindings/swig)
  add_subdirectory(tests/core)
  add_subdirectory(tests/capi)
  add_subdirectory(tests/driver)
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/bench)
  add_subdirectory(samples)
elseif(NOT SKBUILD)
  add_subdirectory(bindings/swig EXCLUDE_FROM_ALL)
endif()
