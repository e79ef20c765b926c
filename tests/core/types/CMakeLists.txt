cubind_core_test(types cubind_types)
target_include_directories(test_types PRIVATE ../reflect)
