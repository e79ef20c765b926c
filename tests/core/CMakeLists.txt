find_package(GTest REQUIRED)

# The time goes into the library, so optimising the tests would only slow the build.
add_compile_options(-O0)

# One program per folder, which tests the layer of the same name. Call it from that folder.
function(cubind_core_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE ${ARGN} GTest::gtest_main)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

add_subdirectory(types)
add_subdirectory(reflect)
add_subdirectory(compile)
add_subdirectory(host)
