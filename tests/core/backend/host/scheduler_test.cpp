#include "support/host_module.h"

namespace cubind {
namespace {

const HostModule& blocks() {
  static const HostModule module(R"(
    __global__ void number(int* out) {
      int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
      int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
      int i = block * blockDim.x * blockDim.y * blockDim.z + thread;
      out[i] += i;
    }
    __global__ void reverse(int* out) {
      __shared__ alignas(16) int tile[1024];
      tile[threadIdx.x] = blockIdx.x * blockDim.x + threadIdx.x;
      __syncthreads();
      out[blockIdx.x * blockDim.x + threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
    }
    __global__ void vote(int* out) {
      if (threadIdx.x % 2) return;
      out[0] = __syncthreads_count(threadIdx.x < 10);
      out[1] = __syncthreads_and(threadIdx.x < 10);
      out[2] = __syncthreads_and(threadIdx.x % 2 == 0);
      out[3] = __syncthreads_or(threadIdx.x == 98);
      out[4] = __syncthreads_or(threadIdx.x == 99);
    }
    __global__ void spin(int* out) {
      if (threadIdx.x == 0) { while (atomicAdd(out, 0) == 0) {} out[1] = 2; }
      if (threadIdx.x == 63) atomicExch(out, 1);
    }
    __global__ void big_frame(int* out) {
      volatile char local[400000];
      local[0] = local[399999] = threadIdx.x;
      __syncthreads();
      out[threadIdx.x] = local[0] + local[399999];
    }

    extern __shared__ int outer[];
    namespace a { template <class T> __device__ T* pool() { extern __shared__ __align__(16) char raw[]; return (T*)raw; } }
    namespace { __device__ int* hidden() { extern __shared__ int inner[]; return inner; } }
    __global__ void dynamic(int* out) {
      extern __shared__ volatile unsigned own[];
      own[58000 + threadIdx.x] = threadIdx.x + 1;
      __syncthreads();
      out[threadIdx.x] = outer[58000] + 10 * a::pool<int>()[58001] + 100 * hidden()[58002];
    })");
  return module;
}

TEST(HostBlocks, EveryThreadOfA3dGridRunsOnce) {
  EXPECT_EQ(blocks().run("number", {{2, 3, 4}, {5, 3, 2}}, 720), tabulate(720, [](int i) { return i; }));
}

TEST(HostBlocks, AMillionThreadsRun) {
  EXPECT_EQ(blocks().run("number", threads(1000, 1000), 1'000'000).back(), 999'999);
}

TEST(HostBlocks, ABarrierOrdersSharedMemory) {
  EXPECT_EQ(blocks().run("reverse", threads(1024, 2), 2048), tabulate(2048, [](int i) { return i ^ 1023; }));
}

TEST(HostBlocks, BarriersCountOnlyThreadsThatHaveNotExited) {
  EXPECT_EQ(blocks().run("vote", threads(100), 5), (Ints{5, 0, 1, 1, 0}));
}

TEST(HostBlocks, AThreadMaySpinOnAnAtomic) { EXPECT_EQ(blocks().run("spin", threads(64), 2), (Ints{1, 2})); }

TEST(HostBlocks, EachThreadHasRoomForAGpusLocalMemory) {
  EXPECT_EQ(blocks().run("big_frame", threads(3), 3), (Ints{0, 2, 4}));
}

TEST(HostBlocks, AllExternSharedArraysAreTheSameMemory) {
  EXPECT_EQ(blocks().run("dynamic", threads(3, 1, 232448), 3), Ints(3, 321));
}

const HostModule& warps() {
  static const HostModule module(R"(
    constexpr unsigned kAll = 0xffffffff;
    __global__ void pick(int* out) { out[threadIdx.x] = __shfl_sync(kAll, threadIdx.x, 10, 8); }
    __global__ void up(int* out) { out[threadIdx.x] = __shfl_up_sync(kAll, threadIdx.x, 2, 16); }
    __global__ void down(int* out) { out[threadIdx.x] = __shfl_down_sync(kAll, threadIdx.x, 3); }
    __global__ void sum(int* out) {
      double total = threadIdx.x;
      for (int step = warpSize / 2; step > 0; step /= 2) total += __shfl_xor_sync(kAll, total, step);
      out[threadIdx.x] = total;
    }
    __global__ void halves(int* out) {
      out[threadIdx.x] = threadIdx.x < 16 ? __ballot_sync(0xffff, threadIdx.x % 2) : __all_sync(0xffff0000, 1);
    }
    __global__ void early(int* out) {
      if (threadIdx.x >= 5) return;
      out[threadIdx.x] = __ballot_sync(kAll, 1) + 100 * __match_any_sync(kAll, threadIdx.x / 2);
    }
    __global__ void active(int* out) {
      if (threadIdx.x < 3) out[0] = __activemask();
      __syncwarp();
      out[1] = __activemask();
    })");
  return module;
}

TEST(HostWarps, ShufflesStayInsideTheirWidth) {
  EXPECT_EQ(warps().run("pick", threads(64), 64), tabulate(64, [](int i) { return i / 8 * 8 + 2; }));
  EXPECT_EQ(warps().run("up", threads(64), 64), tabulate(64, [](int i) { return i % 16 < 2 ? i : i - 2; }));
  EXPECT_EQ(warps().run("down", threads(64), 64),
            tabulate(64, [](int i) { return i % 32 > 28 ? i : i + 3; }));
  EXPECT_EQ(warps().run("sum", threads(64), 64), tabulate(64, [](int i) { return i < 32 ? 496 : 1520; }));
}

TEST(HostWarps, DisjointMasksVoteApart) {
  EXPECT_EQ(warps().run("halves", threads(32), 32), tabulate(32, [](int i) { return i < 16 ? 0xAAAA : 1; }));
}

TEST(HostWarps, ExitedLanesAreNotWaitedFor) {
  EXPECT_EQ(warps().run("early", threads(32), 5), (Ints{331, 331, 1231, 1231, 1631}));
}

TEST(HostWarps, TheActiveMaskFollowsBranches) {
  EXPECT_EQ(warps().run("active", threads(8), 2), (Ints{7, 255}));
}

const HostModule& faults() {
  static const HostModule module(R"(
    __global__ void check(int* out, int limit) { __syncthreads(); assert(threadIdx.x < limit); ++*out; }
    __global__ void trap() { __trap(); }
    __global__ void stuck() { if (threadIdx.x == 0) __syncwarp(); else __syncthreads(); }
    __global__ void write(float4* out) { out->y = 1; }
    __global__ void divide(int* out, int by) { *out /= by; }
    __global__ void say() { printf("thread %d: %.1f %s\n", threadIdx.x, 0.5f, "ok"); })");
  return module;
}

TEST(HostFaults, AFailedAssertionIsNamedAndTheDeviceGoesOn) {
  int count = 0;
  EXPECT_TRUE(fails([&] { faults().launch("check", threads(8), &count, 5); }, Status::DeviceFault,
                    {"check()", "`threadIdx.x < limit`", ":2,", "thread (5, 0, 0)"}));
  EXPECT_EQ(faults().run("check", threads(8), 1, 8), Ints{8});
}

TEST(HostFaults, ATrapIsAnError) {
  EXPECT_TRUE(fails([] { faults().launch("trap", threads(1)); }, Status::DeviceFault, {"trap()", "__trap"}));
}

TEST(HostFaults, ADeadlockIsAnError) {
  EXPECT_TRUE(fails([] { faults().launch("stuck", threads(32)); }, Status::DeviceFault,
                    {"stuck()", "deadlock", "__syncthreads"}));
}

TEST(HostFaults, NullAndMisalignedPointersAreErrors) {
  alignas(16) std::array<float, 8> floats{};
  EXPECT_TRUE(
      fails([] { faults().launch("write", threads(1), nullptr); }, Status::DeviceFault, {"null pointer"}));
  EXPECT_TRUE(
      fails([&] { faults().launch("write", threads(1), &floats[1]); }, Status::DeviceFault, {"misaligned"}));
}

TEST(HostFaults, DivisionByZeroIsAnError) {
  int value = 1;
  EXPECT_TRUE(fails([&] { faults().launch("divide", threads(1), &value, 0); }, Status::DeviceFault,
                    {"division by zero"}));
}

TEST(HostOutput, PrintfWritesToStandardOutput) {
  const HostModule& module = faults();
  testing::internal::CaptureStdout();
  module.launch("say", threads(2));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "thread 0: 0.5 ok\nthread 1: 0.5 ok\n");
}

}  // namespace
}  // namespace cubind
