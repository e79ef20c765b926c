#include "compile/cuda/nvrtc.h"
#include "program/program_format.h"
#include "reflect/declarations.h"
#include "support/compiling.h"

namespace cubind {
namespace {

using Linking = Compiling;

TEST_F(Linking, EachSourceKeepsItsTypesAlsoWhenSavedOrGivenForAnImage) {
  const Source source{.path = write("a.cu", R"(
      struct P;
      extern __constant__ float table[];
      static __device__ int count, x, ret;
      __device__ int unused;
      __device__ float twice(float);
      static __global__ void own(P* p) { printf("a"); }
      __global__ void k(float* x) { x[threadIdx.x] = twice(table[count++ + ::x++ + ret++]); })"),
                      .names = {"scale<int>"},
                      .types = {"Spare"},
                      .linked = {{.path = write("b.cu", R"(
      struct P { char c; double d; };
      struct Spare { short s; };
      __constant__ float table[4];
      static __device__ float count, x, ret;
      __device__ float twice(float x) { return 2 * x + count; }
      static __global__ void own(P* p) { printf("longer"); }
      template <class T> __global__ void scale(T* x) {})")}}};
  const auto saved = deserialize(serialize(*compile(source, kHopper)));
  for (const auto& each : {saved, import_image(saved->images[0].bytes, &source, kHopper)}) {
    const Interface& interface = *each->images[0].interface;
    EXPECT_EQ(spell(*global(interface, "table").type), "float[4]");
    EXPECT_EQ(spell(*global(interface, "a::count").type), "int");
    EXPECT_EQ(spell(*global(interface, "b::count").type), "float");
    EXPECT_EQ(global(interface, "unused").size, 4);
    EXPECT_EQ(parameters(interface, "b::own"), "P* p");
    EXPECT_EQ(parameters(interface, "scale<int>"), "int* x");
    EXPECT_EQ(layout(find_type(interface, "P")), "16/8: c@0 d@8");
    EXPECT_EQ(find_type(interface, "Spare").size, 2);
  }
}

TEST_F(Linking, NamesakesInAnImageWithNoSourceAreListedByNamesThatFindThem) {
  reflect({.text = R"(__device__ int count; extern "C" __global__ void k() { ++count; })",
           .linked = {{.text = R"(static __device__ double count;
                                  extern "C" { static __global__ void k(int) { ++count; } })"}}});
  const auto interface = import_image(program->images[0].bytes, nullptr, kHopper)->images[0].interface;
  const Declarations declarations(interface);
  ASSERT_EQ(declarations.count(), 4);
  for (std::size_t i = 0; i < declarations.count(); ++i) {
    const Declaration& each = declarations.at(i);
    if (each.kernel != nullptr) {
      EXPECT_EQ(&kernel(*interface, each.name), each.kernel);
    } else {
      EXPECT_EQ(&global(*interface, each.name), each.global);
    }
  }
}

TEST_F(Linking, MissingRepeatedAndMismatchedDefinitionsAreNamed) {
  const Source source{.text = R"(
      __device__ int absent(float);
      extern __constant__ int table[4];
      __device__ int twin;
      __global__ void k(int* x) { *x = absent(table[0]); })",
                      .linked = {{.text = "__device__ int twin; __constant__ int table[2];"}}};
  for (const Target target : {kHopper, Target{}}) {
    EXPECT_TRUE(refused([&] { compile(source, target); }, Status::CompileFailed,
                        {"'absent(float)' is used in source.cu but defined in no source",
                         "'twin' is defined in both source.cu and source2.cu",
                         "'table' has 16 bytes in source.cu but 8 in source2.cu"}));
  }
}

TEST_F(Linking, WhatNoSourceCanGiveIsRefused) {
  EXPECT_TRUE(refused([&] { reflect({.names = {"k<int>"}, .linked = {{}}}); }, Status::CompileFailed,
                      {"'k<int>' in cubind_source.names"}));
  EXPECT_TRUE(refused([&] { reflect({.types = {"T"}, .linked = {{}}}); }, Status::CompileFailed,
                      {"'T' in cubind_source.types"}));
  EXPECT_TRUE(refused([] { compile({.linked = {{}}}, {{"compute_90"}}); }, Status::Unsupported, {"PTX"}));
}

TEST_F(Linking, TheCacheKeyCoversEverySource) {
  const Setting cache("CUBIND_CACHE_DIR", path("cache"));
  const Source source{.linked = {{.path = write("b.cu", "#include \"size.h\"\n__device__ char x[SIZE];")}}};
  write("size.h", "#define SIZE 3");
  reflect(source);
  const std::uint64_t before = compiler_runs();
  EXPECT_EQ(global(reflect(source), "x").size, 3);
  EXPECT_EQ(compiler_runs(), before);
  write("size.h", "#define SIZE 4");
  EXPECT_EQ(global(reflect(source), "x").size, 4);
  EXPECT_TRUE(reflect({}).globals.empty());
}

}  // namespace
}  // namespace cubind
