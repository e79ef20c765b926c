#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace bench {

inline void* driver_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library ? dlsym(library, name) : nullptr;
  if (!function) throw std::runtime_error(std::string("the driver has no ") + name);
  return function;
}

inline void check_driver(CUresult result, const char* name) {
  if (result != CUDA_SUCCESS) throw std::runtime_error(name + (" returned " + std::to_string(result)));
}

}  // namespace bench

// cuda.h's macros turn a name into that of the version which it declares, such as cuMemAlloc_v2.
#define BENCH_QUOTE(name) #name
#define CU_UNCHECKED(function)                                                           \
  ([] {                                                                                  \
    static const auto found =                                                            \
        reinterpret_cast<decltype(&(function))>(driver_function(BENCH_QUOTE(function))); \
    return found;                                                                        \
  }())
#define CU(function, ...) check_driver(CU_UNCHECKED(function)(__VA_ARGS__), #function)
