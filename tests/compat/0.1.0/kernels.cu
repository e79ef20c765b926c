// The source of saved.program. It has every kind of thing that the format describes.
namespace sim {
enum class Mode : unsigned char { Slow, Fast = 200 };
union Word {
  float real;
  unsigned bits;
};
struct Params {
  char tag;
  float4 gravity;
  Mode mode;
  unsigned low : 3, high : 5;
  Word word;
  short grid[2][3];
};
struct Row {
  int n;
  float* data;
  Row* next;
};

__constant__ Params params;
__device__ float* A;
__device__ int answer = 42;

__global__ void report(double* out) {
  out[0] = params.tag;
  out[1] = params.gravity.y;
  out[2] = static_cast<int>(params.mode);
  out[3] = params.low + 10 * params.high;
  out[4] = params.word.real;
  out[5] = params.grid[1][2];
}
}  // namespace sim

struct Pair {
  int first, second;
};

__global__ void increment(float by) { sim::A[threadIdx.x] += by; }

__global__ void difference(int* out, Pair pair) { *out = pair.second - pair.first; }

__global__ void total(float* out, const sim::Row* row) {
  for (*out = 0; row != nullptr; row = row->next) {
    for (int i = 0; i < row->n; ++i) *out += row->data[i];
  }
}

__global__ void sum_rows(int** rows, const int* lengths, long long* sums) {
  for (int i = 0; i < lengths[threadIdx.x]; ++i) sums[threadIdx.x] += rows[threadIdx.x][i];
}

template <class T>
__global__ void reverse(T* x) {
  extern __shared__ int scratch[];
  scratch[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = scratch[blockDim.x - 1 - threadIdx.x];
}
template __global__ void reverse<int>(int*);
