#include <cstdlib>
#include <optional>

#include "compile/host/host_cxx.h"
#include "compile/source/stage.h"
#include "platform/files.h"
#include "support/host_module.h"

namespace cubind {
namespace {

const HostModule& linkages() {
  static const HostModule module(Source{.text = R"(
    static __device__ int file_local = 1;
    namespace { __constant__ int anonymous = 2; }
    namespace sim::deep { __managed__ int nested = 3; }
    __device__ const int fixed[2] = {4, 5};
    template <class T> __device__ T generic = 6;
    __device__ int index = 7, time = 8, gamma = 9;

    static __global__ void local(int* out) { *out = file_local++; }
    namespace { __global__ void unnamed(int* out) { *out = anonymous; } }
    namespace sim { __global__ void step(int* out) { *out = deep::nested; } }
    extern "C" __global__ void count(int* __restrict__ out) { *out = index + time + gamma; }
    __global__ void put(int* out) { *out = 10; }
    __global__ void put(int* out, short value) { *out = value; }
    template <class T, int N> __global__ void scale(T* out) { *out = N * generic<T>; }
    template __global__ void scale<int, 3>(int*);
    __global__ void calls(int* out) { static int made; *out = ++made; }

    struct alignas(64) Wide { int value; };
    struct __attribute__((packed)) Tight { char tag; int value; };
    struct Huge { int values[8000]; };
    __global__ void by_value(int* out, char c, Wide wide, Tight tight, const __grid_constant__ Huge huge) {
      out[threadIdx.x] = c + wide.value++ + tight.value + huge.values[7999];
    })",
                                        .names = {"scale<int, 2>"}});
  return module;
}

TEST(HostCompiler, ReachesGlobalsOfEveryLinkage) {
  const HostModule module = linkages().load_again();
  int expected = 0;
  for (const char* name : {"file_local", "anonymous", "sim::deep::nested", "fixed"}) {
    EXPECT_EQ(module.global<int>(name), ++expected) << name;
  }
  EXPECT_EQ(module.global<int>("generic<int>"), 6);
  module.global<int>("anonymous") = 20;
  EXPECT_EQ(module.run("unnamed", threads(1), 1), Ints{20});
}

TEST(HostCompiler, ReachesKernelsOfEveryLinkage) {
  const HostModule module = linkages().load_again();
  const std::vector<std::pair<const char*, int>> results{{"local", 1},          {"sim::step", 3},
                                                         {"count", 24},         {"put(int*)", 10},
                                                         {"scale<int, 2>", 12}, {"scale<int, 3>", 18}};
  for (const auto& [name, result] : results) EXPECT_EQ(module.run(name, threads(1), 1), Ints{result}) << name;
  EXPECT_EQ(module.run("put(int*, short)", threads(1), 1, short{-4}), Ints{-4});
}

TEST(HostCompiler, EachLoadHasItsOwnGlobals) {
  const HostModule first = linkages().load_again();
  const HostModule second = linkages().load_again();
  first.global<int>("generic<int>") = 0;
  EXPECT_EQ(second.global<int>("generic<int>"), 6);
  EXPECT_EQ(first.run("calls", threads(2), 1), Ints{2});
  EXPECT_EQ(second.run("calls", threads(1), 1), Ints{1});
}

TEST(HostCompiler, EachThreadGetsItsOwnCopyOfAnyParameter) {
  const std::array<int, 16> wide{20};
  const std::array<char, 5> tight{0, 0, 1, 0, 0};
  std::array<int, 8000> huge{};
  huge.back() = 4000;
  EXPECT_EQ(linkages().run("by_value", threads(2), 2, char{1}, wide, tight, huge), Ints(2, 4277));
}

TEST(HostCompiler, ReachesNamesThatASymbolDoesNotSpellOut) {
  const HostModule module(R"(
    namespace a { inline namespace b { const char text = '{'; extern "C" { __global__ void plain(int* out) { *out = 1; } } } }
    __global__ void y1(int* out) { *new (out) int = std::move(2); })");
  EXPECT_EQ(module.run("plain", threads(1), 1), Ints{1});
  EXPECT_EQ(module.run("y1", threads(1), 1), Ints{2});
}

TEST(HostCompiler, TakesTheSourcesOptionsAndHeaders) {
  const TemporaryFolder folder;
  write_source_file(folder.path() + "/src/beside.h", "#define BESIDE 1");
  write_source_file(folder.path() + "/one/listed.h", "#define LISTED 2");
  write_source_file(folder.path() + "/two words/flagged.h", "#define FLAGGED 3");
  write_source_file(folder.path() + "/src/main.cu", R"(
    #include "beside.h"
    #include <listed.h>
    #include "flagged.h"
    #include "lib/memory.h"
    #if defined(GONE) || !defined(__CUDACC__)
    #error
    #endif
    __device__ consteval lane six() { return SIX; }
    __global__ void k(lane* out) {
      assert(false);
      for (lane value : {BESIDE, LISTED, FLAGGED, MEMORY, FIRST, six(), __CUDA_ARCH__}) *out++ = value;
    })");
  const HostModule module(
      Source{.path = folder.path() + "/src/main.cu",
             .options = {"-I" + folder.path() + "/two words", "--define-macro=SIX=2 * 3", "-UGONE",
                         "-std=c++20", "--use_fast_math", "--pre-include=first.h"},
             .defines = {"lane=int", "NDEBUG"},
             .include_dirs = {folder.path() + "/one"},
             .headers = {{"lib/memory.h", "#define MEMORY 4"}, {"first.h", "#define FIRST 5"}}});
  EXPECT_EQ(module.run("k", threads(1), 7), (Ints{1, 2, 3, 4, 5, 6, 750}));
}

TEST(HostCompiler, LaunchBoundsLimitABlock) {
  const HostModule module(Source{.text = R"(
    template <int N> __global__ void __launch_bounds__(N * 32, 2) sized() {}
    namespace { __global__ __launch_bounds__(100) void hidden() {} }
    __global__ void unbounded() {})",
                                 .names = {"sized<3>"}});
  EXPECT_EQ(module.function("sized<3>").max_threads, 96U);
  EXPECT_EQ(module.function("hidden").max_threads, 100U);
  EXPECT_EQ(module.function("unbounded").max_threads, 1024U);
}

TEST(HostCompiler, RefusesInlinePtxThatAKernelReaches) {
  EXPECT_TRUE(fails(
      [] { HostModule(R"(__global__ void k(int* out) { asm("mov.u32 %0, %%laneid;" : "=r"(*out)); })"); },
      Status::Unsupported, {"inline PTX"}));
  EXPECT_TRUE(
      fails([] { HostModule(R"(__global__ void k(float* x) { asm("abs.f32 %0, %0;" : "+f"(*x)); })"); },
            Status::Unsupported, {"inline PTX"}));
  EXPECT_NO_THROW(
      HostModule(R"(inline __device__ void unused() { asm volatile("exit;"); } __global__ void k() {})"));
}

TEST(HostCompiler, RefusesTextures) {
  EXPECT_TRUE(fails(
      [] {
        HostModule("__global__ void k(float* out, cudaTextureObject_t t) { *out = tex2D<float>(t, 0, 0); }");
      },
      Status::Unsupported, {"uses textures"}));
}

TEST(HostCompiler, RefusesTypesWhoseSizesDiffer) {
  const char* text = R"(
    struct Odd {
      int a;
    #ifdef __CUBIND_HOST__
      int b;
    #endif
    };
    __device__ Odd odd;
    __global__ void by_value(Odd) {}
    __global__ void by_pointer(Odd* p) { p->a = 0; })";
  EXPECT_TRUE(fails([&] { HostModule{text}; }, Status::Unsupported,
                    {"the global odd", "by_value()", "by_pointer()"}));
}

TEST(HostCompiler, NamesTheVariableThatPointsAtNoCompiler) {
  const std::optional<std::string> before = environment_variable("CUBIND_HOST_CXX");
  setenv("CUBIND_HOST_CXX", "no-such-compiler", 1);
  EXPECT_TRUE(
      fails([] { host_cxx_identity(); }, Status::Unavailable, {"CUBIND_HOST_CXX", "no-such-compiler"}));
  setenv("CUBIND_HOST_CXX", before.value_or("").c_str(), 1);
}

}  // namespace
}  // namespace cubind
