// The C++ library's types. NVRTC has libcu++'s for these, and nvcc has the host's.
#include <array>
#include <complex>
#include <cstdint>
#include <tuple>
#include <utility>

struct Mixed {
  std::array<std::array<short, 2>, 3> rows;
  std::pair<char, int64_t> pair;
  std::complex<float> z;
};

__device__ std::array<float, 3> weights;
__device__ std::tuple<char, double> plain;
__device__ std::tuple<short, int*> holding;

__global__ void list(Mixed m, std::array<int*, 2> pointers, double* out) {
  const float* z = reinterpret_cast<const float*>(&m.z);
  const double all[] = {weights[2],
                        double(m.rows[2][0]),
                        double(m.pair.first),
                        double(m.pair.second),
                        z[0],
                        z[1],
                        double(*pointers[1]),
                        double(std::get<0>(plain)),
                        std::get<1>(plain),
                        double(std::get<0>(holding)),
                        double(*std::get<1>(holding))};
  out[threadIdx.x] = all[threadIdx.x];
}
