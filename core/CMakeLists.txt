# One static library per layer, so that a use of a later layer by an earlier one fails to link.
function(cubind_layer name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(cubind_${name} STATIC ${sources})
  target_include_directories(cubind_${name} PUBLIC ${PROJECT_SOURCE_DIR}/core)
  target_link_libraries(cubind_${name} PUBLIC ${ARGN})
endfunction()

cubind_layer(base base)
cubind_layer(platform platform cubind_base Threads::Threads ${CMAKE_DL_LIBS})
cubind_layer(types types cubind_base)
add_subdirectory(reflect)
add_subdirectory(compile)
add_subdirectory(backend/host)
