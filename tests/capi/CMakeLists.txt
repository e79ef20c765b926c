find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_capi ${sources})
target_link_libraries(test_capi PRIVATE cubind GTest::gtest_main Threads::Threads)
add_test(NAME capi COMMAND test_capi WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
