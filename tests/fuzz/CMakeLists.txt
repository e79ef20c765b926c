set(harnesses files.cpp texts.cpp values.cpp)

if(CUBIND_LIBFUZZER)
  add_executable(fuzz libfuzzer.cpp ${harnesses})
  target_link_libraries(fuzz PRIVATE cubind_compile)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  return()
endif()

find_package(GTest REQUIRED)
add_executable(test_fuzz seeded_test.cpp ${harnesses})
target_link_libraries(test_fuzz PRIVATE cubind_compile GTest::gtest_main)
# The time goes into the parsers, so optimising the harnesses would only slow the build.
target_compile_options(test_fuzz PRIVATE -O0)
add_test(NAME fuzz COMMAND test_fuzz WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(fuzz PROPERTIES ENVIRONMENT CUBIND_CACHE_DIR=off)
