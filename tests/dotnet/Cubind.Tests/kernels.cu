// The device code of the C# tests, in one file so that it is compiled once.
#include <cuda_fp16.h>

enum class Mode : unsigned char { Slow = 1, Fast = 200 };

struct Pair {
  int first, second;
};

struct Padded {
  char c;
  double d;
};

struct Aligned {
  float x;
  float4 v;
};

struct Flags {
  bool a, b;
  short c;
};

struct Tagged {
  float v;
  int id;
};

struct Scalars {
  bool flag;
  Mode mode;
  __half ratio;
  __int128 wide;
  unsigned __int128 wider;
  char16_t letter;
  float2 xy;
  float3 xyz;
  double2 complex;
  float matrix[4][4];
};

struct Arrays {
  char tag;
  float fixed_values[3];
  int inline_values[4];
  Pair pairs[2];
};

struct Nested {
  short id;
  Pair inner;
  float weights[3];
};

struct Slice {
  int n;
  float* data;
};

struct Twins {
  float* halves[2];
};

struct Node {
  int value;
  Node* next;
};

struct Bits {
  unsigned low : 3, high : 9;
};

union Either {
  int number;
  float real;
};

__constant__ int constant;
__constant__ float table[4];
__device__ float* pointer;
__device__ int** rows_pointer;
__device__ int grid[2][3];
__device__ const int fixed_constant = 7;
__device__ char small;
__device__ Mode mode;
__device__ Pair pair;
__device__ Tagged tagged;
__device__ Scalars scalars;
__device__ Arrays arrays;
__device__ Nested nested;
__device__ Slice slice;
__device__ Twins twins;
__device__ Node* head;
__device__ Bits bits;
__device__ Either either;
__device__ cudaTextureObject_t image;

namespace sim {
__constant__ float dt;
__global__ void step(float* out) { *out += dt; }
}  // namespace sim

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void store(float* out, float value) { out[thread_index()] = value; }
__global__ void store_int(int* out, int value) { out[thread_index()] = value; }
__global__ void add(float* out, float amount, int n) {
  if (thread_index() < n) out[thread_index()] += amount;
}
__global__ void copy(float* out, const float* in) { out[thread_index()] = in ? in[thread_index()] : -1; }
__global__ void read_constant(int* out, int at) { out[at] = constant; }
__global__ void read_pointer(float* out) { out[thread_index()] = pointer[thread_index()]; }
__global__ void count_up() { ++pair.first; }
__global__ void clear(Slice* slices) { slices[thread_index()].data = nullptr; }
__global__ void point_at_global() { pointer = nested.weights; }

__global__ void overloaded(int* out) { *out = 1; }
__global__ void overloaded(float* out) { *out = 2; }

__global__ void take_pair(int* out, Pair p) { out[0] = p.first, out[1] = p.second; }
__global__ void take_padded(double* out, Padded p) { out[0] = p.c, out[1] = p.d; }
__global__ void take_aligned(float* out, Aligned a) { out[0] = a.x, out[1] = a.v.x, out[2] = a.v.w; }
__global__ void take_int4(int* out, int4 v) { out[0] = v.x, out[1] = v.y, out[2] = v.z, out[3] = v.w; }
__global__ void take_flags(int* out, const Flags* f) { out[0] = f[1].a, out[1] = f[1].b, out[2] = f[1].c; }
__global__ void take_slice(float* out, Slice s) { *out = s.data[s.n - 1]; }
__global__ void double_aligned(Aligned* a) { a[thread_index()].v.w *= 2; }
__global__ void sum_float4(float* out, const float4* v) { *out = v[1].x + v[1].y + v[1].z + v[1].w; }

__global__ void count_true(int* out, const bool* flags, int n) {
  for (int i = 0; i < n; ++i) *out += flags[i];
}

__global__ void report_scalars(double* out, Scalars s) {
  double seen[] = {double(s.flag),
                   double(s.mode),
                   __half2float(s.ratio),
                   double((long long)(s.wide >> 100)),
                   double((long long)(s.wider >> 120)),
                   double(s.letter),
                   s.xy.y,
                   s.xyz.z,
                   s.complex.y,
                   s.matrix[1][2]};
  for (int i = 0; i < 10; ++i) out[i] = seen[i];
}

__global__ void report_arrays(float* out) {
  out[0] = arrays.tag, out[1] = arrays.fixed_values[2];
  out[2] = arrays.inline_values[3], out[3] = arrays.pairs[1].second;
}

__global__ void sum_slices(float* sums, const Slice* slices) {
  Slice s = slices[thread_index()];
  for (int j = 0; j < s.n; ++j) sums[thread_index()] += s.data[j];
}

__global__ void sum_and_negate_rows(int* sums, int** rows, const int* lengths) {
  int i = thread_index();
  for (int j = 0; j < lengths[i]; ++j) sums[i] += rows[i][j], rows[i][j] *= -1;
}

__global__ void walk(long long* sum, const Node* node, int steps) {
  for (; node && steps > 0; node = node->next, --steps) *sum += node->value;
}

__global__ void mark_cell(int* out, int width, int height) {
  int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[y * width + x] = 10 * y + x;
}

__global__ void reverse(int* items) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = items[threadIdx.x];
  __syncthreads();
  items[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

// A tick is a nanosecond on the host device, and a little over half of one on a GPU.
__global__ void slow_copy(float* out, const float* in, long long ticks) {
  for (long long start = clock64(); clock64() - start < ticks;) {
  }
  *out = *(const volatile float*)in;
}

__global__ void sixteen(long long* out, int a, int b, int c, int d, int e, int f, int g, int h, int i, int j,
                        int k, int l, int m, int n, Pair p) {
  int digits[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, p.first, p.second};
  *out = 0;
  for (int digit : digits) *out = *out * 10 + digit;
}

__global__ void eighteen(long long* out, int a, int b, int c, int d, int e, int f, int g, int h, int i, int j,
                         int k, int l, int m, int n, int o, int p, int q) {
  int digits[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q};
  *out = 0;
  for (int digit : digits) *out = *out * 10 + digit;
}
