#include <thread>

#include "compile/source/source_text.h"
#include "support/compiling.h"

namespace cubind {
namespace {

using Sources = Compiling;

TEST_F(Sources, DefinesFoldersAndHeadersAllApply) {
  write("beside.h", "#define B 3");
  write("one/listed.h", "#define C 5");
  write("two/option.h", "#define D 7");
  const Source source{.path = write("main.cu",
                                    "#include \"beside.h\"\n#include <listed.h>\n#include <option.h>\n"
                                    "#include \"memory.h\"\n__device__ char x[A * B * C * D * E * F];"),
                      .options = {"-I", path("two"), "-DF=13", "-std=c++20", "-O3", "--device-int128"},
                      .defines = {"A=2"},
                      .include_dirs = {path("one")},
                      .headers = {{"memory.h", "\xef\xbb\xbf#define E 11"}}};
  EXPECT_EQ(global(reflect(source), "x").size, 30030);
  EXPECT_EQ(program->log, "");
}

TEST_F(Sources, ErrorsAndWarningsPointAtTheUsersLine) {
  const std::string file = write("bad.cu", "struct S {};\n__global__ void k(S*) { oops; }");
  EXPECT_TRUE(refused([&] { reflect({.path = file}); }, Status::CompileFailed, {"bad.cu(2)", "oops"}));
  reflect({.text = "\n\n__global__ void k() { int unused; }"});
  EXPECT_TRUE(program->log.starts_with("source.cu(3): warning")) << program->log;
}

TEST_F(Sources, WhatCannotBeCompiledIsExplained) {
  EXPECT_TRUE(refused([&] { reflect({.text = "int main() {}", .compiler = Compiler::Nvrtc}); },
                      Status::CompileFailed, {"nvcc", "__CUDACC_RTC__"}));
  EXPECT_TRUE(
      refused([&] { reflect({.names = {"k<int>"}}); }, Status::CompileFailed, {"cubind_source.names"}));
  EXPECT_TRUE(refused([&] { reflect({.options = {"--bogus"}}); }, Status::CompileFailed, {"--bogus"}));
  EXPECT_TRUE(refused([&] { reflect({.options = {"-dlto"}}); }, Status::InvalidArgument, {"-dlto"}));
  EXPECT_TRUE(refused([&] { reflect({.options = {"-I"}}); }, Status::InvalidArgument, {"needs a value"}));
  EXPECT_TRUE(refused([&] { reflect({.path = path("absent.cu")}); }, Status::FileError, {"absent.cu"}));
}

TEST_F(Sources, AnErrorNamesTheTargetAmongSeveral) {
  const Source source{.text = "__global__ void k(unsigned* x) { *x = __reduce_add_sync(~0u, *x); }"};
  const std::vector<std::string> targets{"sm_80", "sm_75"};
  EXPECT_TRUE(refused([&] { compile(source, targets); }, Status::CompileFailed,
                      {"__reduce_add_sync", "the target sm_75"}));
}

TEST_F(Sources, AMissingHeaderOfCurandsNamesItsPackage) {
  EXPECT_TRUE(refused([&] { reflect({.text = "#include <curand_absent.h>"}); }, Status::CompileFailed,
                      {"libcurand-dev"}));
  EXPECT_TRUE(refused([&] { reflect({.text = "#include <absent.h>"}); }, Status::CompileFailed,
                      {"cubind_source.include_dirs"}));
}

TEST_F(Sources, CHeadersCompileWithoutLibcudacxx) {
  std::string text;
  for (const char* name :
       {"assert.h", "cassert", "cfloat", "cinttypes", "climits", "cmath", "cstddef", "cstdint", "cstdio",
        "cstdlib", "cstring", "algorithm", "cuda.h", "cuda_runtime.h", "device_launch_parameters.h"}) {
    text += cat("#include <", name, ">\n");
  }
  reflect({.text = text + R"(
      #ifdef _LIBCUDACXX_CUDA_API_VERSION
      #error libcu++ was included
      #endif
      struct S { char c; std::int64_t i; };
      static_assert(offsetof(S, i) == 8 && INT32_MIN == -2147483648LL && UINT64_MAX == ~0ULL, "");
      static_assert(1 + FLT_EPSILON > 1 && 1 + FLT_EPSILON / 2 == 1 && INFINITY > DBL_MAX, "");
      __global__ void k(float* x, uint8_t n) {
        assert(n);
        std::printf("%" PRId64, INT64_C(1));
        *x = std::max(std::sqrt(*x), NAN) * M_PI;
      })"});
  EXPECT_EQ(program->log, "");
}

TEST_F(Sources, CppHeadersMixWithCHeadersAndLibcudacxx) {
  reflect({.text = R"(
      #include <math.h>
      #include <float.h>
      #include <limits.h>
      #include <stdint.h>
      #include <limits>
      #include <type_traits>
      #include <utility>
      #include <cuda/std/cmath>
      static_assert(std::is_same<std::int64_t, cuda::std::int64_t>::value, "");
      static_assert(std::numeric_limits<float>::max() == FLT_MAX, "");
      __global__ void k(int a, int b) { std::swap(a, b); })"});
  EXPECT_EQ(program->log, "");
}

TEST_F(Sources, AUsersHeaderWithAStandardNameIsNotHidden) {
  write("math.h", "#pragma once\n#include <math.h>\nconstexpr int kTurn = 2 * M_PI;");
  EXPECT_EQ(
      global(reflect({.path = write("main.cu", "#include \"math.h\"\n__device__ char x[kTurn];")}), "x").size,
      6);
}

TEST_F(Sources, StandardHeadersNeedNoTemporaryFolder) {
  const Setting nowhere("TMPDIR", path("absent"));
  EXPECT_EQ(global(reflect({.text = "#include <cstdint>\n__device__ int16_t x;"}), "x").size, 2);
}

TEST_F(Sources, SeveralTargetsEachHaveTheirOwnTypes) {
  const std::vector<std::string> targets = {"sm_80", "compute_86", "sm_90a"};
  program = compile({.text = "__device__ char x[__CUDA_ARCH__];"}, targets);
  const auto size_on = [&](int architecture) {
    return global(*select_image(*program, {architecture}).interface, "x").type->size;
  };
  EXPECT_EQ(size_on(89), 800);
  EXPECT_EQ(size_on(90), 900);
  EXPECT_EQ(size_on(120), 860);
  EXPECT_EQ(program->images[1].bytes.back(), std::byte{0});
  EXPECT_TRUE(
      refused([&] { select_image(*program, {75}); }, Status::Unsupported, {"sm_80, compute_86", "sm_75"}));
  EXPECT_TRUE(refused([&] { select_image(*program, {}); }, Status::Unsupported, {"host"}));
  EXPECT_TRUE(refused([] { compile({}, {{"hopper"}}); }, Status::InvalidArgument, {"'hopper'"}));
  EXPECT_TRUE(refused([] { compile({}, {{"sm_20"}}); }, Status::Unsupported, {"sm_20", "sm_90"}));
}

TEST_F(Sources, AnArchitectureOptionMustSuitTheDevice) {
  reflect({.options = {"-arch=sm_90a"}});
  EXPECT_EQ(program->images[0].target, "sm_90a");
  EXPECT_TRUE(
      refused([&] { reflect({.options = {"-arch=sm_80"}}); }, Status::Unsupported, {"sm_80", "sm_90"}));
}

TEST_F(Sources, ThreadsCompileAtOnce) {
  std::vector<std::uint64_t> sizes(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(sizes.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      threads.emplace_back([&sizes, i] {
        const auto own = compile({.text = cat("__device__ char x[", i + 1, "];")}, kHopper);
        sizes[i] = own->images[0].interface->globals.at(0).size;
      });
    }
  }
  EXPECT_EQ(sizes, (std::vector<std::uint64_t>{1, 2, 3, 4}));
}

TEST(SourceText, MarkedEncodingsBecomeUtf8) {
  using namespace std::string_view_literals;
  EXPECT_EQ(decode_text("\xef\xbb\xbfx", "it"), "x");
  EXPECT_EQ(decode_text("\xff\xfex\0\xe9\0\xac\x20\x3d\xd8\x00\xde"sv, "it"), "x\u00e9\u20ac\U0001f600");
  EXPECT_EQ(decode_text("\xfe\xff\0x"sv, "it"), "x");
  EXPECT_TRUE(refused([] { decode_text("\xff\xfe\x3d\xd8", "it"); }, Status::InvalidArgument, {"UTF-16"}));
  EXPECT_TRUE(refused([] { decode_text("\xff\xfex\0y"sv, "it"); }, Status::InvalidArgument, {"UTF-16"}));
  EXPECT_TRUE(refused([] { decode_text("a\0b"sv, "it"); }, Status::InvalidArgument, {"NUL"}));
}

TEST_F(Sources, Utf16WithNoByteOrderMarkIsRefusedInASourceAndInAHeaderThatIsIncluded) {
  const std::string text("i\0n\0t\0 \0y\0;\0", 12);
  EXPECT_TRUE(refused([&] { reflect({.text = text}); }, Status::InvalidArgument, {"byte order mark"}));
  write("bare.h", text);
  const std::string main = write("main.cu", "#ifdef USE\n#include \"bare.h\"\n#endif\n__device__ char x[2];");
  EXPECT_EQ(global(reflect({.path = main}), "x").size, 2);
  EXPECT_TRUE(refused([&] { reflect({.path = main, .defines = {"USE"}}); }, Status::CompileFailed,
                      {path("bare.h"), "byte order mark"}));
}

}  // namespace
}  // namespace cubind
