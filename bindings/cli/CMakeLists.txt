file(GLOB sources CONFIGURE_DEPENDS *.cpp csharp/*.cpp)
add_executable(cubind_cli ${sources})
set_target_properties(cubind_cli PROPERTIES OUTPUT_NAME cubind)
target_include_directories(cubind_cli PRIVATE .)
target_link_libraries(cubind_cli PRIVATE cubind cubind_cli11 cubind_nlohmann_json cubind_utf8proc)
# It travels in packages, to machines whose C++ runtime is older than the compiler's.
target_link_options(cubind_cli PRIVATE -static-libstdc++ -static-libgcc)
# The time goes into the library, so optimising the command would only slow the build.
target_compile_options(cubind_cli PRIVATE -O0)
# Given main and CLI11 in one unit, clang-tidy spends half a minute following exceptions.
cubind_compile_alone(command_line.cpp)
