#include "support/host_module.h"

namespace cubind {
namespace {

// Each kernel asserts what CUDA's documentation or a table of the function gives. A failure is thrown with
// the assertion's text.

const HostModule& builtins() {
  static const HostModule module(R"(
    __device__ bool near(double a, double b) { return fabs(a - b) <= 1e-6 * fabs(b); }

    __global__ void layouts() {
      static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(float4) == 16 && alignof(float2) == 8);
      static_assert(alignof(char4) == 4 && alignof(short4) == 8 && alignof(double2) == 16 && sizeof(dim3) == 12);
      static_assert(sizeof(sqrt(1.0f)) == 4 && sizeof(sqrt(1.0)) == 8 && sizeof(min(1.0f, 2.0)) == 8);
      assert(make_uchar3(1, 2, 3).z == 3 && dim3(4).y == 1);
    }
    __global__ void math(float half) {
      assert(rsqrtf(half / 2) == 2 && near(__expf(2 * half), 2.718281828) && pow(half, 2) == 0.25f);
      assert(sinpif(2 * half) == 0 && cospi(0.5) == 0 && near(sinpi(-1.25), 0.707106781));
      assert(near(erfinv(0.5), 0.476936276) && near(erfcinv(1e-20), 6.601580622) && erfinvf(0) == 0);
      assert(near(normcdfinvf(0.975f), 1.959963985) && near(normcdf(1.0), 0.841344746));
      assert(near(erfcx(30.0), 0.018795889) && near(cyl_bessel_i1(2.0), 1.590636855) && near(norm3df(2, 3, 6), 7));
      assert(min(-1, 1u) == 1 && max(half, nanf("")) == half && abs(-half) == half && isnan(sqrtf(-half)));
    }
    __global__ void bits(int one) {
      assert(__popc(0xF0F0) == 8 && __clz(one) == 31 && __clz(one - 1) == 32 && __ffs(8) == 4);
      assert(__brev(one) == 0x80000000 && __byte_perm(0x33221100, 0x77665544, 0x7420) == 0x77442200);
      assert(__float_as_int(1.0f) == 0x3F800000 && __umulhi(1u << 31, 6) == 3 && __mul24(-2, 0x1000003) == -6);
      assert(__funnelshift_l(0x80000000, 1, 33) == 3 && __funnelshift_rc(1, 2, 40) == 2);
    }
    __global__ void rounding(float half) {
      assert(__float2int_rn(5 * half) == 2 && __float2int_ru(half) == 1 && __float2int_rd(-half) == -1);
      assert(__float2int_rz(1e20f) == 2147483647 && __float2uint_rn(-4 * half) == 0);
      assert(__fadd_ru(half, 1e-30f) == 0.50000006f && __fadd_rz(half, 1e-30f) == half && half + 1e-30f == half);
      assert(__int2float_ru(16777217) == 16777218.0f);
    }
    __global__ void atomics(int* out) {
      atomicAdd(out, 2);
      atomicMax(out + 1, threadIdx.x);
      atomicOr_block(out + 2, 1 << threadIdx.x);
      atomicInc((unsigned*)out + 3, 3);
      atomicDec((unsigned*)out + 4, 3);
      atomicAdd(out + 6, atomicCAS(out + 5, 0, 9) == 0);
    })");
  return module;
}

TEST(HostBuiltins, VectorTypesHaveTheGpusLayouts) { builtins().launch("layouts", threads(1)); }
TEST(HostBuiltins, DeviceMathGivesKnownValues) { builtins().launch("math", threads(1), 0.5F); }
TEST(HostBuiltins, IntegerIntrinsicsGiveKnownValues) { builtins().launch("bits", threads(1), 1); }
TEST(HostBuiltins, IntrinsicsRoundAndSaturateAsNamed) { builtins().launch("rounding", threads(1), 0.5F); }

TEST(HostBuiltins, AtomicsCombineEveryThread) {
  EXPECT_EQ(builtins().run("atomics", threads(5), 7), (Ints{10, 4, 31, 1, 3, 9, 1}));
}

TEST(HostBuiltins, SmallFloatsConvertAndCompute) {
  const HostModule module(R"(
    #include <cuda_fp16.h>
    #include <cuda_bf16.h>
    #include <cuda_fp8.h>
    __device__ half sum;
    __device__ int index;
    __global__ void k(__half one, __nv_bfloat16 two, __nv_fp8_e4m3 three) {
      assert(float(one + one) == 2 && float(hsqrt(two * two)) == 2 && float(three) == 3);
      assert(__half2int_ru(__hfma(one, __float2half(0.25f), one)) == 2);
      assert(__high2float(__shfl_xor_sync(3, __floats2half2_rn(0, threadIdx.x), 1)) == 1 - threadIdx.x);
      atomicAdd(&sum, one);
    })");
  module.launch("k", threads(2), std::uint16_t{0x3C00}, std::uint16_t{0x4000}, std::uint8_t{0x44});
  EXPECT_EQ(module.global<std::uint16_t>("sum"), 0x4000);
}

TEST(HostBuiltins, CooperativeGroupsPartitionABlock) {
  const HostModule module(R"(
    #include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    namespace cg = cooperative_groups;
    __device__ void wait(cg::thread_group group) { group.sync(); }
    __global__ void k(int* out) {
      cg::thread_block block = cg::this_thread_block();
      cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
      assert(tile.thread_rank() == threadIdx.x % 8 && tile.meta_group_rank() == threadIdx.x / 8);
      assert(tile.ballot(threadIdx.x % 2) == 0xAA && tile.shfl(threadIdx.x, 1) == threadIdx.x / 8 * 8 + 1);
      wait(block);
      wait(tile);
      out[cg::this_grid().thread_rank()] = cg::reduce(tile, int(block.thread_rank()), cg::plus<int>());
    })");
  EXPECT_EQ(module.run("k", threads(64, 2), 128), tabulate(128, [](int i) { return i % 64 / 8 * 64 + 28; }));
}

TEST(HostBuiltins, CHeadersLeaveTheCLibrarysOtherNamesFree) {
  const HostModule module(R"(
    #include <cuda_runtime.h>
    #include <math.h>
    #include <stdint.h>
    #include <stdio.h>
    #include <cfloat>
    #include <cmath>
    #include <cstdint>
    #include <type_traits>
    __device__ std::int32_t gamma = 4, index = 1, rename = 2;
    __global__ void k(int* out) {
      static_assert(std::is_same_v<decltype(std::sqrt(FLT_MAX)), float>);
      static_assert(std::is_same_v<std::uint64_t, unsigned long long>);
      *out = std::sqrt(float(gamma)) + index + rename + int(M_PI);
    })");
  EXPECT_EQ(module.run("k", threads(1), 1), Ints{8});
}

TEST(HostBuiltins, LibcudacxxWorksBesideTheBuiltins) {
  const HostModule module(R"(
    #include <math.h>
    #include <cuda/std/array>
    #include <cuda/std/cmath>
    #include <cuda/atomic>
    __global__ void k(int* out, cuda::std::array<float, 2> sides) {
      const int length = cuda::std::hypot(sides[0], sides[1]) + sqrt(sides[1]) + abs(-sides[0]);
      cuda::atomic_ref<int, cuda::thread_scope_device>(*out) += length + __CUDA_ARCH__;
    })");
  EXPECT_EQ(module.run("k", threads(2), 1, std::array{3.0F, 4.0F}), Ints{1520});
}

}  // namespace
}  // namespace cubind
