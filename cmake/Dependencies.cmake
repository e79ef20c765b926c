find_package(Threads REQUIRED)

# Only the toolkit's headers are needed to build: the driver and NVRTC are loaded at run time.
find_path(CUBIND_CUDA_INCLUDE_DIR cudaTypedefs.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH ${CMAKE_PREFIX_PATH} ENV CONDA_PREFIX
  PATHS /usr/local/cuda /opt/cuda
  PATH_SUFFIXES targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include include
  REQUIRED)
add_library(cubind_cuda_headers INTERFACE)
target_include_directories(cubind_cuda_headers SYSTEM INTERFACE ${CUBIND_CUDA_INCLUDE_DIR})

# Makes the target cubind_NAME. Distributions name these packages' CMake files differently, or ship none.
function(cubind_dependency name header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "LIBRARY" "FOLDERS")
  find_path(CUBIND_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${arg_FOLDERS} REQUIRED)
  add_library(cubind_${name} INTERFACE)
  target_include_directories(cubind_${name} SYSTEM INTERFACE ${CUBIND_${name}_INCLUDE_DIR})
  if(arg_LIBRARY)
    find_library(CUBIND_${name}_LIBRARY ${arg_LIBRARY} REQUIRED)
    target_link_libraries(cubind_${name} INTERFACE ${CUBIND_${name}_LIBRARY})
  endif()
endfunction()

cubind_dependency(libdwarf libdwarf.h LIBRARY dwarf FOLDERS libdwarf-2 libdwarf-0 libdwarf)
cubind_dependency(zstd zstd.h LIBRARY zstd)
cubind_dependency(xxhash xxhash.h)
