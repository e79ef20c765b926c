cubind_core_test(host cubind_host)
