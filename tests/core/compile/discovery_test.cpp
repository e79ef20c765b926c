// Real NVRTC libraries, laid out as each kind of installation has them.

#include <algorithm>

#include "compile/build.h"
#include "compile/cuda/translator.h"
#include "platform/folders.h"
#include "program/targets.h"
#include "support/compiling.h"

namespace cubind {
namespace {

namespace fs = std::filesystem;

class Installations : public Compiling, public testing::WithParamInterface<int> {
 protected:
  void SetUp() override {
    if (real_folder(12).empty() || real_folder(13).empty()) {
      GTEST_SKIP() << "needs the CUDA 12 and 13 that ./run installs into .env/";
    }
  }

  /// The folder with the lib and include of this version; empty if there is none.
  [[nodiscard]] std::string real_folder(int major) const {
    const std::string targets = cat(tools_, major == 12 ? "/cuda12" : "", "/targets/");
    for (const std::string& name : list_folder(targets)) {
      if (is_regular_file(cat(targets, name, "/lib/libnvrtc.so.", major))) return targets + name;
    }
    return "";
  }

  /// Not symbolic links, which the search would follow home.
  void put_libraries(std::string_view prefix, const std::string& folder) const {
    const std::string from = real_folder(GetParam()) + "/lib/";
    fs::create_directories(path(folder));
    for (const std::string& name : list_folder(from)) {
      const bool is_soname = std::ranges::count(name, '.') == (name.find("builtins") != name.npos ? 3 : 2);
      if (!name.starts_with(prefix) || !is_soname || name.find(".alt.") != name.npos) continue;
      std::error_code other_disk;
      fs::create_hard_link(real_path(from + name), path(cat(folder, "/", name)), other_disk);
      if (other_disk) fs::copy_file(from + name, path(cat(folder, "/", name)));
    }
  }

  void put_headers(const std::string& folder) const {
    fs::create_directories(path(folder));
    fs::create_directory_symlink(real_folder(GetParam()) + "/include", path(folder + "/include"));
  }

  /// Compiles and links with the toolkit that the search finds in this test's folder.
  void expect_to_work() const {
    const std::vector<Toolkit> found = search_toolkits().found;
    const auto toolkit = std::ranges::find_if(
        found, [&](const Toolkit& each) { return each.compiler.starts_with(real_path(path(""))); });
    ASSERT_NE(toolkit, found.end());
    EXPECT_EQ(facts_of(*toolkit).version / 1000, GetParam());
    const Source source{.text =
                            "#include <cuda_fp16.h>\nextern __device__ short n;\n"
                            "__global__ void k(__half* x) { *x = n; }",
                        .linked = {{.text = "__device__ short n;"}}};
    Build build;
    build.add_image(units_of(source, *toolkit), {.number = 90});
    EXPECT_EQ(parameters(*build.program.images[0].interface, "k"), "__half* x");
  }

 private:
  std::string tools_ = environment_variable("CONDA_PREFIX").value_or("");
  Setting anywhere_{"CUBIND_NVRTC_DIR", ""};
};

TEST_P(Installations, AWheelWorks) {
  const std::string nvidia = "lib/python3.12/site-packages/nvidia/";
  const bool split = GetParam() == 12;
  put_libraries("libnvrtc", nvidia + (split ? "cuda_nvrtc/lib" : "cu13/lib"));
  put_libraries("libnvJitLink", nvidia + (split ? "nvjitlink/lib" : "cu13/lib"));
  put_headers(nvidia + (split ? "cuda_runtime" : "cu13"));
  const Setting environment("VIRTUAL_ENV", real_path(path("")));
  expect_to_work();
}

TEST_P(Installations, ACondaEnvironmentWorks) {
  const std::string target = "targets/" + fs::path(real_folder(GetParam())).filename().string();
  put_libraries("libnv", target + "/lib");
  put_headers(target);
  const Setting environment("CONDA_PREFIX", path(""));
  expect_to_work();
}

TEST_P(Installations, AToolkitWorks) {
  put_libraries("libnv", "cuda/lib64");
  put_headers("cuda");
  const Setting environment(GetParam() == 12 ? "CUDA_PATH" : "CUDA_HOME", path("cuda"));
  expect_to_work();
}

TEST_P(Installations, TheOutputSuitsTheDriverAndTheGpu) {
  const Setting only("CUBIND_NVRTC_DIR", real_folder(GetParam()));
  const Toolkit toolkit = search_toolkits().found.at(0);
  const CompilerFacts nvrtc = facts_of(toolkit);
  const auto format_for = [&](Target target) {
    Build build;
    build.add_image(units_of({.text = "__global__ void k() {}"}, toolkit),
                    architecture_for(target, nvrtc.version, nvrtc.architectures));
    return build.program.images[0].format;
  };
  EXPECT_EQ(format_for({90, GetParam() * 1000}), ImageFormat::Cubin);
  EXPECT_EQ(format_for({200, 14000}), ImageFormat::Ptx);
  EXPECT_TRUE(refused([&] { format_for({90, 11080}); }, Status::Unsupported,
                      {"NVRTC " + cuda_version_name(nvrtc.version), "CUDA 11.8"}));
}

TEST_P(Installations, TheToolkitsOwnHeadersNeedNoOptions) {
  const Setting only("CUBIND_NVRTC_DIR", real_folder(GetParam()));
  const Source source{.text = R"(
      #include <cooperative_groups.h>
      #include <cuComplex.h>
      #if __CUDACC_VER_MAJOR__ == 12  // Only that installation has cuRAND, and its CUB needs nvcc.
      #include <curand_kernel.h>
      __global__ void draw(curandState* state, float* out) { *out = curand_normal(state); }
      #else
      #include <cub/cub.cuh>
      __global__ void total(float* x) {
        using Reduce = cub::BlockReduce<float, 64>;
        __shared__ Reduce::TempStorage storage;
        *x = Reduce(storage).Sum(x[threadIdx.x]);
      }
      #endif
      __global__ void k(cuFloatComplex* z) {
        z->x = cuCabsf(z[cooperative_groups::this_thread_block().thread_rank()]);
      })"};
  Build build;
  build.add_image(units_of(source, search_toolkits().found.at(0)), {.number = 90});
  const Interface& interface = *build.program.images[0].interface;
  EXPECT_EQ(parameters(interface, "k"), "float2* z");
  if (GetParam() == 12) {
    EXPECT_EQ(find_type(interface, "curandState").size, 48);
  }
  EXPECT_EQ(std::ranges::count(interface.kernels, true, &KernelInfo::listed), 2);
  EXPECT_EQ(std::ranges::count(interface.globals, true, &GlobalInfo::listed), 0);
}

INSTANTIATE_TEST_SUITE_P(Cuda, Installations, testing::Values(12, 13), testing::PrintToStringParamName());

}  // namespace
}  // namespace cubind
