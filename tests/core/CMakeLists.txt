find_package(GTest REQUIRED)

# One program per folder, which tests the layer of the same name.
function(cubind_core_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE ${ARGN} GTest::gtest_main)
  add_test(NAME ${folder} COMMAND test_${folder})
endfunction()
