// The device code of the C# tests that the host device cannot run.
#include <cooperative_groups.h>

struct Layer {
  float gain;
  cudaTextureObject_t image;
};

__constant__ cudaTextureObject_t image;
__constant__ Layer layer;

__global__ void sample_1d(float* out, cudaTextureObject_t t, float x) { *out = tex1D<float>(t, x); }
__global__ void sample_2d(float* out, cudaTextureObject_t t) { *out = tex2D<float>(t, 2.5f, 0.5f); }
__global__ void sample_3d(int* out, cudaTextureObject_t t) { *out = tex3D<int>(t, 0.5f, 1.5f, 1.5f); }
__global__ void sample_w(float* out, cudaTextureObject_t t) { *out = tex1D<float4>(t, 1.5f).w; }
__global__ void fetch(float* out, cudaTextureObject_t t) { *out = tex1Dfetch<float>(t, 1); }
__global__ void sample_layer(float* out, Layer l) { *out = l.gain * tex1D<float>(l.image, 1.5f); }
__global__ void sample_globals(float* out) {
  out[0] = tex1D<float>(image, 0.5f);
  out[1] = layer.gain * tex1D<float>(layer.image, 0.5f);
}

__global__ void count_blocks(int* seen, int* count) {
  if (!cooperative_groups::this_grid().is_valid()) return;
  if (threadIdx.x == 0) atomicAdd(count, 1);
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) seen[blockIdx.x] = atomicAdd(count, 0);
}

__global__ void rank_in_cluster(int* ranks) {
#if __CUDA_ARCH__ >= 900
  ranks[blockIdx.x] = cooperative_groups::this_cluster().block_rank();
#endif
}

__global__ void stage(int* items) {
  __shared__ int staged[256];
  staged[threadIdx.x] = items[threadIdx.x];
  __syncthreads();
  items[threadIdx.x] = staged[255 - threadIdx.x];
}
