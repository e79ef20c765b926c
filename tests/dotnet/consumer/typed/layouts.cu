// Every kind of type that generated code must lay out. The kernels read and write them by name, so it is the
// CUDA compiler that says where each field lies.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "common.cuh"

enum class Mode : unsigned char { fast, SLOW_AND_SURE = 200 };
enum Wide : unsigned long long { kTop = ~0ULL };
enum class Lean : short { left = -1, right = 1 };

union Word {
  float real;
  unsigned bits;
  unsigned char bytes[4];
};

struct Flags {
  unsigned low : 3;
  int delta : 11;
  bool on : 1;
  Lean lean : 2;
  unsigned long long wide : 45;
};

#pragma pack(push, 1)
struct Packed {
  char c;
  double d;
  short s;
};
#pragma pack(pop)

struct Empty {};
struct alignas(64) Aligned : Empty {
  __int128 big;
};

struct Everything {
  bool yes;
  Mode mode;
  Word word;
  Flags flags;
  Packed packed;
  short grid[2][3];
  Body bodies[2];
  struct {
    int x;
    union {
      int i;
      float f;
    };
  } inner;
  int3 cell;
  __half2 pair;
  __nv_bfloat16 small;
  Wide wide;
  Aligned aligned;
};

struct Branch {
  int value : 5;
  Word word;
  Branch* children[2];
};

struct Tagged {
  int kind;
  union {
    float number;
    float* numbers;
  };
};

struct Huge {
  float values[1 << 15];
};

__constant__ Everything everything;
__device__ float table[2][3];
__device__ float3 corners[2];
__device__ __nv_bfloat16 weights[2];
__device__ int* slots[2];
__device__ int** rows;
__device__ Huge huge;
extern __device__ const int limit = 7;

__global__ void sizes(int* out) {
  const int all[] = {sizeof(Word),    sizeof(Flags),      sizeof(Packed), sizeof(Empty),
                     sizeof(Aligned), sizeof(Everything), sizeof(Body),   sizeof(Tagged)};
  out[threadIdx.x] = all[threadIdx.x];
}

__device__ void list(const Everything& e, double* out) {
  const double all[] = {double(e.yes),
                        double(e.mode),
                        e.word.real,
                        double(e.flags.low),
                        double(e.flags.delta),
                        double(e.flags.on),
                        double(e.flags.lean),
                        double(e.flags.wide),
                        e.packed.d,
                        double(e.packed.s),
                        double(e.grid[1][2]),
                        e.bodies[1].velocity.w,
                        e.inner.f,
                        double(e.cell.z),
                        __half2float(e.pair.y),
                        __bfloat162float(e.small),
                        double(e.wide == kTop),
                        double((long long)(e.aligned.big >> 100))};
  out[threadIdx.x] = all[threadIdx.x];
}

__global__ void list_constant(double* out) { list(everything, out); }
__global__ void list_value(Everything e, double* out) { list(e, out); }
__global__ void list_pointer(const Everything* e, double* out) { list(e[1], out); }

__global__ void change(Everything* e) {
  e->flags.delta = -1024;
  e->flags.lean = Lean::right;
  e->flags.wide = 1ULL << 44;
  e->word.bytes[3] = 0x40;
}

__global__ void sum_tree(const Branch* root, float* out) {
  *out = root->value + root->children[1]->value + root->children[1]->word.real;
}

__global__ void untag(Tagged t, float* out) { *out = t.kind == 0 ? t.number : t.numbers[1]; }

__global__ void sum_globals(float (*out)[2], Mode* modes, void* any, __nv_bfloat16 extra) {
  out[0][0] = table[1][2] + corners[1].z + __bfloat162float(weights[1]) + *slots[1] + rows[1][1];
  out[0][1] = huge.values[9] + int(modes[0]) + (any == nullptr) + __bfloat162float(extra);
}

__global__ void weigh(Body* body) { body->mass = WEIGHT; }

__global__ void reverse(int* x) {
  extern __shared__ int copy[];
  copy[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = copy[blockDim.x - 1 - threadIdx.x];
}
