cubind_layer(compile . cubind_reflect cubind_platform)
target_link_libraries(cubind_compile PRIVATE cubind_xxhash)
include(host_sources.cmake OPTIONAL)
cubind_compile_alone(scan.cpp)
