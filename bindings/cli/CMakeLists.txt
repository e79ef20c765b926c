file(GLOB sources CONFIGURE_DEPENDS *.cpp csharp/*.cpp)
add_executable(cubind_cli ${sources})
set_target_properties(cubind_cli PROPERTIES OUTPUT_NAME cubind)
target_include_directories(cubind_cli PRIVATE .)
target_link_libraries(cubind_cli PRIVATE cubind cubind_cli11 cubind_nlohmann_json)
# It travels in packages, to machines whose C++ runtime is older than the compiler's.
target_link_options(cubind_cli PRIVATE -static-libstdc++ -static-libgcc)
# The library does the work, and the two header-only dependencies take three times as long to compile at -O3.
target_compile_options(cubind_cli PRIVATE -O1)
cubind_compile_alone(main.cpp json.cpp)
