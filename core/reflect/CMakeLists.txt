cubind_layer(reflect . cubind_types cubind_platform cubind_libdwarf cubind_zstd)
cubind_compile_alone(dwarf.cpp fatbin.cpp)
