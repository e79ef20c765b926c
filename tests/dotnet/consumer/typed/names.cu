// Names that C# would stumble on. Each kernel writes a number of its own.
#include "common.cuh"

struct Params {
  int params, to_string, a_b, aB;
};
struct Mass {
  float mass;
  float* string;
};
struct Base {
  int x;
};
struct Derived : Base {
  int x;
};
struct Types {
  int n;
};
namespace left {
struct Cell {
  int n;
};
}  // namespace left
template <class T, int N>
struct Stack {
  T items[N];
};
struct Unused {
  int n;
};
struct Tuned {
#if __CUDA_ARCH__ >= 900
  int more;
#endif
  int n;
};

__constant__ Params params;
__device__ int lock, Lock, untyped, _2d;
extern __device__ int twice(int n);

__global__ void launch(int* out) { *out = params.params + params.to_string + params.a_b - params.aB; }
__global__ void dispose(int* out) { *out = lock - Lock + untyped + _2d; }
__global__ void keywords(int* out, int grid, int config, int string, int, int event) {
  *out = grid * 1000 + config * 100 + string * 10 + event;
}
__global__ void add(int* out, int n) { *out = n + 1; }
__global__ void add(int* out, float n) { *out = n + 2; }
template <class T>
__global__ void scale(T* out, T by) {
  *out *= by;
}
namespace left {
__global__ void step(int* out, Cell cell, Stack<short, 2> stack, Derived d, Mass m, Types t) {
  *out = cell.n + stack.items[1] + d.x - d.Base::x + m.mass + *m.string + t.n;
}
}  // namespace left
extern "C" __global__ void nothing() {}
__global__ void many(int* out, int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k,
                     int l, int m, int n, int o, int p) {
  *out = twice(a + b + c + d + e + f + g + h + i + j + k + l + m + n + o - p);
}
__global__ void mass_of(const Body* body, int* out) { *out = body->mass; }
