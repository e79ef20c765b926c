#pragma once

namespace capi_test {

/// The source for tests that are about calls and not about types.
inline constexpr const char* counter_source = R"(
#include <assert.h>
struct Node { int value; Node* next; };
__constant__ int amount;
__constant__ float scale;
__device__ int* data;

__global__ void add(int* out, int value) { out[blockIdx.x * blockDim.x + threadIdx.x] += value; }
__global__ void add_amount(int* out) { *out += amount; }
__global__ void put_data(int* out) { out[threadIdx.x] = data[threadIdx.x]; }
__global__ void mix(double* out, signed char a, float b, unsigned long long c, bool d) { *out = a + b + c + d; }
__global__ void walk(int* out, const Node* node) {
  for (int i = 0; i < 4; ++i, node = node->next) out[i] = node->value;
}
__global__ void copy_late(int* out, const volatile int* in, int delay) {
  int last = 0;
  for (int i = 0; i < delay; ++i) last = *in;
  *out = last;
}
__global__ void insist(int value) { assert(value == 1); }
)";

}  // namespace capi_test
