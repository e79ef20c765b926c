// Parameters that a program sets by name, in a module that was compiled beforehand.
__constant__ float param;
__constant__ float params[8];

__global__ void scale(float* out) { out[threadIdx.x] = param * params[threadIdx.x]; }
