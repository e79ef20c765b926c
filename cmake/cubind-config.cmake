include("${CMAKE_CURRENT_LIST_DIR}/cubind-targets.cmake")
