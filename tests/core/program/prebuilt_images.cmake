target_compile_definitions(test_compile PRIVATE CUBIND_PREBUILT_DIR="${CMAKE_CURRENT_BINARY_DIR}")

# Images from NVIDIA's own tools. Without nvcc, the tests that read them skip.
find_program(CUBIND_NVCC nvcc HINTS ${CUBIND_cuda_headers_INCLUDE_DIR}/../bin)
if(CUBIND_NVCC)
  set(source ${CMAKE_CURRENT_LIST_DIR}/prebuilt.cu)
  set(nvcc ${CUBIND_NVCC} -ccbin ${CMAKE_CXX_COMPILER} -w ${source})
  set(both -gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=compute_86 -Xfatbin -compress-all)
  set(images plain.cubin debug.cubin plain.ptx zstd.fatbin lz4.fatbin prebuilt.cu)
  add_custom_command(OUTPUT ${images}
    COMMAND ${nvcc} -cubin -arch=sm_90 -o plain.cubin
    COMMAND ${nvcc} -cubin -arch=sm_90 -G -o debug.cubin
    COMMAND ${nvcc} -ptx -arch=compute_80 -o plain.ptx
    COMMAND ${nvcc} -fatbin ${both} -o zstd.fatbin
    COMMAND ${nvcc} -fatbin -arch=sm_80 -Xfatbin -compress-all --compress-mode=speed -o lz4.fatbin
    COMMAND ${CMAKE_COMMAND} -E copy ${source} prebuilt.cu
    DEPENDS ${source}
    VERBATIM)
  list(TRANSFORM images PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
  add_custom_target(prebuilt_test_images DEPENDS ${images})
  add_dependencies(test_compile prebuilt_test_images)
endif()
