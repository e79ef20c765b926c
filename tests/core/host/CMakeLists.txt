cubind_core_test(host cubind_host)
set_tests_properties(host PROPERTIES ENVIRONMENT CUBIND_CACHE_DIR=off)
