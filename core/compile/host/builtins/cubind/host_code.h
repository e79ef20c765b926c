#pragma once

// What nvcc declares without an #include, so that a source's host code compiles. The linker then drops it.

// clang-format off
#include <cubind/enter_library.h>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <limits.h>
#include <math.h>
#include <new>
#include <stdlib.h>
#include <utility>
#include <cuda_runtime.h>
#include <cubind/leave_library.h>
// clang-format on

// cuda_runtime.h shows only nvcc the forms that take a kernel or a global itself.
#define __CUBIND_RUNTIME_CALL(name)       \
  template <class _First, class... _Rest> \
  cudaError_t name(const _First&, const _Rest&...);

__CUBIND_RUNTIME_CALL(cudaFuncGetAttributes)
__CUBIND_RUNTIME_CALL(cudaFuncSetAttribute)
__CUBIND_RUNTIME_CALL(cudaFuncSetCacheConfig)
__CUBIND_RUNTIME_CALL(cudaGetSymbolAddress)
__CUBIND_RUNTIME_CALL(cudaGetSymbolSize)
__CUBIND_RUNTIME_CALL(cudaMemcpyFromSymbol)
__CUBIND_RUNTIME_CALL(cudaMemcpyFromSymbolAsync)
__CUBIND_RUNTIME_CALL(cudaMemcpyToSymbol)
__CUBIND_RUNTIME_CALL(cudaMemcpyToSymbolAsync)
__CUBIND_RUNTIME_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor)
__CUBIND_RUNTIME_CALL(cudaOccupancyMaxPotentialBlockSize)
