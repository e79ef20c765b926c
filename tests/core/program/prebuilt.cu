#include <cstdint>

#ifndef COUNT
#define COUNT 8
#endif

namespace sim {
struct alignas(16) Body {
  float mass;
  int64_t id;
};
__constant__ Body body;
static __device__ int steps;
}  // namespace sim

__constant__ float table[COUNT];
__managed__ double total;

namespace {
__global__ void hidden(sim::Body* bodies, short count) { sim::steps += bodies[count].id; }
}  // namespace

template <class T>
__global__ void scale(T* x, int64_t n) {
  extern __shared__ float tile[];
  x[n] = tile[n];
}

#ifndef __CUDACC_RTC__
int main() {
  scale<<<1, 1>>>(static_cast<float*>(nullptr), 0);
  hidden<<<1, 1>>>(nullptr, 0);
}
#endif
