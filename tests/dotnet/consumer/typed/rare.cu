// Types that the host device cannot run. Their C# must still compile, and their structs need no module.
#include <cuda_fp8.h>

#include <cuda/std/array>

struct Shape {
  virtual __device__ int sides();
};
struct Handles {
  int (*function)(int);
  cudaTextureObject_t texture;
  Shape* shape;
  __nv_fp8_e4m3 tiny[2];
};
union Either {
  Handles handles;
  long number;
};
enum Answer : bool { no, yes };
struct Long {
  unsigned __int128 many : 100;
  Answer answer : 1;
};

__device__ long double untypable;
__device__ struct {
  struct {
    float* data;
  } parts[2];
} unnamed;

__global__ void rare(Either, Long, cuda::std::array<float, 3>, dim3, int&, void**) {}
