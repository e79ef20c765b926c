// The C++ library's types. NVRTC has libcu++'s for these, and nvcc has the host's.
#include <array>
#include <complex>
#include <cstdint>
#include <utility>

struct Mixed {
  std::array<std::array<short, 2>, 3> rows;
  std::pair<char, int64_t> pair;
  std::complex<float> z;
};

__device__ std::array<float, 3> weights;

__global__ void list(Mixed m, std::array<int*, 2> pointers, double* out) {
  const float* z = reinterpret_cast<const float*>(&m.z);
  const double all[] = {weights[2], double(m.rows[2][0]), double(m.pair.first), double(m.pair.second), z[0],
                        z[1],       double(*pointers[1])};
  out[threadIdx.x] = all[threadIdx.x];
}
