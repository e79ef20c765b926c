# The C contenders, as a library, so that the Python driver can interleave them with its own.
file(GLOB sources CONFIGURE_DEPENDS c/*.cpp)
add_library(cubind_bench MODULE ${sources})
target_link_libraries(cubind_bench PRIVATE cubind cubind_cuda_headers ${CMAKE_DL_LIBS})
# The contenders' files use the same names for the same work.
cubind_compile_alone(${sources})
# Python may have loaded an older libstdc++ first.
target_link_options(cubind_bench PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
