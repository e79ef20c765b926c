cubind_layer(host . cubind_compile cubind_platform)
