find_package(Threads REQUIRED)

# Only the toolkit's headers are needed to build: the driver and NVRTC are loaded at run time.
find_path(CUBIND_CUDA_INCLUDE_DIR cudaTypedefs.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH ${CMAKE_PREFIX_PATH} ENV CONDA_PREFIX
  PATHS /usr/local/cuda /opt/cuda
  PATH_SUFFIXES targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include include
  REQUIRED)
add_library(cubind_cuda_headers INTERFACE)
target_include_directories(cubind_cuda_headers SYSTEM INTERFACE ${CUBIND_CUDA_INCLUDE_DIR})
