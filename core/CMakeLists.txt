# One static library per layer, so that a use of a lower layer by a higher one fails to link.
function(cubind_layer name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(cubind_${name} STATIC ${sources})
  target_include_directories(cubind_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(cubind_${name} PUBLIC ${ARGN})
endfunction()

cubind_layer(base base)
cubind_layer(platform platform cubind_base Threads::Threads ${CMAKE_DL_LIBS})
cubind_layer(types types cubind_base)
