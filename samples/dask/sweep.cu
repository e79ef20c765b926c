__global__ void squared_error(const float2* points, int n, float slope, double* total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double miss = points[i].y - slope * points[i].x;
  atomicAdd(total, miss * miss);
}
