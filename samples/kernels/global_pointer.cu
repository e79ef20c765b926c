// A global array whose size is known only at run time.
__device__ float* A;

__global__ void increment(float theta) { A[threadIdx.x] += theta; }
