#include "compile/cuda/nvcc.h"

#include <regex>

#include "compile/cuda/nvrtc.h"
#include "support/compiling.h"

namespace cubind {
namespace {

class Nvcc : public Compiling {
 protected:
  void SetUp() override {
    if (!has_nvcc()) GTEST_SKIP() << "needs nvcc";
  }
};

TEST_F(Nvcc, HostCodeIsCompiledWithFullTypesAndServesAsAnImagesSource) {
  write("it's $(here), too/size.h", "#define SIZE 3");
  const Source source{.text = R"(
      #include <size.h>
      #include "memory.h"
      namespace sim { struct alignas(32) Body { float mass[SIZE]; }; struct World { Body* bodies; }; }
      template <class T> __global__ void scale(T* x, sim::World* world) {}
      template <class T> __device__ T generic;
      __device__ char text[sizeof(TEXT)];
      int main() { scale<<<1, 1>>>((int*)0, 0); })",
                      .options = {"-O3", "--device-int128"},
                      .defines = {"TEXT=\"a,$b `c`\""},
                      .include_dirs = {path("it's $(here), too")},
                      .headers = {{"memory.h", "typedef float real;"}},
                      .names = {"scale<real>", "generic<short>"}};
  const Interface& interface = reflect(source);
  EXPECT_EQ(parameters(interface, "scale<int>"), "int* x, sim::World* world");
  EXPECT_EQ(parameters(interface, "scale<real>"), "float* x, sim::World* world");
  EXPECT_EQ(layout(find_type(interface, "sim::Body")), "32/32: mass@0");
  EXPECT_EQ(spell(*global(interface, "generic<short>").type), "short");
  EXPECT_EQ(global(interface, "text").size, 9);
  program = import_image(Bytes(program->images[0].bytes), &source, kHopper);
  EXPECT_EQ(parameters(*program->images[0].interface, "scale<int>"), "int* x, sim::World* world");
}

TEST_F(Nvcc, TheCacheFollowsHeadersThatOnlyTheCompilerFinds) {
  const Setting cache("CUBIND_CACHE_DIR", path("cache"));
  const Setting system("CPLUS_INCLUDE_PATH", path("system"));
  const Source source{.text = "#include <size.h>\n__device__ char x[SIZE];", .compiler = Compiler::Nvcc};
  write("system/size.h", "#define SIZE 3");
  reflect(source);
  const std::uint64_t before = compiler_runs();
  EXPECT_EQ(global(reflect(source), "x").size, 3);
  EXPECT_EQ(compiler_runs(), before);
  write("system/size.h", "#define SIZE 40");
  EXPECT_EQ(global(reflect(source), "x").size, 40);
}

TEST_F(Nvcc, AFileAndItsHeadersAreTheUsersEvenBelowAFolderOfSystemHeaders) {
  const Setting system("CPLUS_INCLUDE_PATH", path("home"));
  write("home/theirs.h", "__device__ int theirs;");
  write("home/sim/own.h", "__device__ int own;");
  write("home/sim/sim.cu", "#include <theirs.h>\n#include \"own.h\"\n__device__ int g;\nint main() {}");
  const Interface& interface = reflect({.path = path("home/sim/sim.cu"), .compiler = Compiler::Nvcc});
  std::vector<std::string> names;
  for (const GlobalInfo& each : interface.globals) {
    if (each.listed) names.push_back(each.name);
  }
  std::ranges::sort(names);
  EXPECT_EQ(names, (std::vector<std::string>{"g", "own"}));
}

TEST_F(Nvcc, ALargeStructThatAKernelNeverUsesLeavesItsOtherParametersTyped) {
  const Interface& interface = reflect({.text = R"(
      struct Big { double v[18]; };
      namespace sim { struct Other { long long v[18]; }; }
      __global__ void one(float* out, Big unused, int n) { *out = n; }
      __global__ void unlike(Big unused, sim::Other used, int* out) { *out = used.v[*out]; }
      __global__ void alike(Big unused, Big used, int* out) { *out = used.v[*out]; }
      extern "C" __global__ void plain(float* out, Big unused, int n) { *out = n; })",
                                        .compiler = Compiler::Nvcc});
  const auto has = [&](const char* kernel, const char* pattern) {
    return std::regex_match(parameters(interface, kernel), std::regex(pattern));
  };
  // Whether the unused ones are described is up to nvcc's version.
  EXPECT_TRUE(has("one", R"(float\* out, Big( unused)?, int n)"));
  EXPECT_TRUE(has("unlike", R"(Big( unused)?, sim::Other used, int\* out)"));
  EXPECT_TRUE(has("alike", R"((Big, Big|Big unused, Big used), int\* out)"));
  EXPECT_TRUE(has("plain", R"(float\* out, (144|Big unused), int n)"));
}

TEST_F(Nvcc, AnErrorPointsAtTheUsersLine) {
  const std::string file = write("bad.cu", "#include <iosfwd>\n__global__ void k() { oops; }");
  EXPECT_TRUE(refused([&] { reflect({.path = file}); }, Status::CompileFailed, {file + "(2)", "oops"}));
}

using CompilerChoice = Compiling;

TEST_F(CompilerChoice, AnOrdinaryErrorStaysNvrtcs) {
  for (const char* text : {"__global__ void k() { oops; }", "#include \"absent.h\""}) {
    const std::uint64_t before = compiler_runs();
    EXPECT_TRUE(refused([&] { reflect({.text = text}); }, Status::CompileFailed, {"source.cu(1)"}));
    EXPECT_EQ(compiler_runs(), before + 1);
  }
}

TEST_F(CompilerChoice, WithNoNvccTheErrorSaysWhyItIsNeeded) {
  const Setting none("CUBIND_NVCC", path("absent"));
  const auto says = [&](const Source& source, Status status, std::string_view why) {
    return refused([&] { reflect(source); }, status, {why, "no nvcc was found", path("absent")});
  };
  EXPECT_TRUE(says({.text = "#include <iostream>"}, Status::CompileFailed, "<iostream>"));
  EXPECT_TRUE(says({.text = "int main() {}"}, Status::CompileFailed, "holds host code"));
  EXPECT_TRUE(says({.options = {"--extended-lambda"}}, Status::Unavailable, "--extended-lambda"));
  EXPECT_TRUE(says({.compiler = Compiler::Nvcc}, Status::Unavailable, "asked for"));
}

}  // namespace
}  // namespace cubind
