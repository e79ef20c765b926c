// What every contender runs. The peers find kernels only by unmangled names.
struct Params {
  double a, b, c, d, e, f, g, h;
};

struct Span {
  int n;
  int* data;
};

__constant__ double table[8];
__constant__ Params params;

// Every argument and both ends of each constant show in the result.
extern "C" __global__ void step(float* x, const float* a, const float* b, int n, float dt, float gain,
                                int offset, long long seed) {
  int i = threadIdx.x;
  float constants = table[0] + table[7] + params.a + params.h;
  if (i < n) x[i] += dt * a[i] + gain * b[i] + (offset - seed) + constants;
}

__device__ long long sum(const int* items, int n) {
  long long total = 0;
  for (int j = 0; j < n; ++j) total += items[j];
  return total;
}

extern "C" __global__ void sum_rows(int** rows, const int* lengths, long long* sums, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) sums[i] = sum(rows[i], lengths[i]);
}

extern "C" __global__ void sum_spans(const Span* spans, long long* sums, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) sums[i] = sum(spans[i].data, spans[i].n);
}
