// A constant, and structs whose members are arrays.
__device__ __constant__ int K;

struct Results {
  float *A, *B, *C;
};

struct Extra {
  float* N;
};

__global__ void add(Results* src, Extra* e) {
  int i = threadIdx.x;
  src->C[i] = src->A[i] + src->B[i] + e->N[i] + K;
}
