struct Slice {
  int n;
  float* data;
};

struct Link {
  Link* other;
};

__device__ const float* table;
__device__ float* current;
__device__ Link* links;

__global__ void set(const float* p) { table = p; }

__global__ void reverse(const Slice* in, Slice* out, int n) { out[threadIdx.x] = in[n - 1 - threadIdx.x]; }

__global__ void keep(Slice* slice) { slice->data = current; }

__global__ void swap(Slice* a, Slice* b) {
  float* data = a->data;
  a->data = b->data;
  b->data = data;
}
