find_package(GTest REQUIRED)

# The time goes into the library, so optimising the tests would only slow the build.
add_compile_options(-O0)

add_library(capi_fixture STATIC fixture.cpp values.cpp)
target_include_directories(capi_fixture PUBLIC .)
target_link_libraries(capi_fixture PUBLIC cubind GTest::gtest_main Threads::Threads)

# These three also run against the scripted driver.
add_library(capi_threads OBJECT threads_test.cpp)
target_link_libraries(capi_threads PRIVATE capi_fixture)

add_library(capi_graph_ownership OBJECT graph_ownership_test.cpp)
target_link_libraries(capi_graph_ownership PRIVATE capi_fixture)

set(header ${PROJECT_SOURCE_DIR}/capi/include/cubind.h)
set(lister ${CMAKE_CURRENT_SOURCE_DIR}/list_functions.cmake)
add_custom_command(OUTPUT functions.inc
  COMMAND ${CMAKE_COMMAND} -DHEADER=${header} -DOUTPUT=functions.inc -P ${lister}
  DEPENDS ${header} ${lister}
  VERBATIM)
add_library(capi_bad_arguments OBJECT bad_arguments_test.cpp examples.cpp functions.inc)
target_include_directories(capi_bad_arguments PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(capi_bad_arguments PRIVATE capi_fixture cubind_dlpack)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/(threads|graph_ownership|bad_arguments)_test.cpp$")
add_executable(test_capi ${sources})
target_link_libraries(test_capi PRIVATE capi_fixture capi_threads capi_graph_ownership capi_bad_arguments)
add_test(NAME capi COMMAND test_capi WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
