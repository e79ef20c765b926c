// A struct as a kernel's argument.
struct Pair {
  int first, second;
};

__global__ void take_second(int* out, Pair p) { out[blockIdx.x * blockDim.x + threadIdx.x] = p.second; }
