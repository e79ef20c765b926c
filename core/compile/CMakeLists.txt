cubind_layer(compile . cubind_reflect cubind_platform)
target_link_libraries(cubind_compile PRIVATE cubind_xxhash)
set_property(SOURCE toolkit.cpp APPEND PROPERTY
  COMPILE_DEFINITIONS CUBIND_BUILD_TOOLKIT_INCLUDE_DIR="${CUBIND_CUDA_INCLUDE_DIR}")
include(host_sources.cmake OPTIONAL)
cubind_compile_alone(scan.cpp)
