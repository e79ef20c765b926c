#include "compile/cuda/toolkit.h"

#include <algorithm>
#include <array>

#include "compile/cuda/nvrtc.h"
#include "platform/folders.h"
#include "program/targets.h"
#include "support/compiling.h"

namespace cubind {
namespace {

class Toolkits : public Compiling {
 protected:
  /// The include folders of the toolkit that the search finds at `library`.
  std::string headers_of(std::string_view library) {
    const ToolkitSearch search = search_toolkits();
    const auto found = std::ranges::find(search.found, real_path(path(library)), &Toolkit::compiler);
    if (found == search.found.end()) return "not found";
    std::vector<std::string> folders = found->include_dirs;
    for (std::string& folder : folders) folder.erase(0, real_path(path("")).size() + 1);
    return join(folders);
  }

 private:
  Setting anywhere_{"CUBIND_NVRTC_DIR", ""};
};

TEST_F(Toolkits, CudaHomeComesFirst) {
  const std::string library = write("cuda/lib64/libnvrtc.so.13", "");
  write("cuda/include/cuda_fp16.h", "");
  write("cuda/include/cccl/cuda/version", "");
  const Setting home("CUDA_HOME", path("cuda"));
  EXPECT_EQ(search_toolkits().found.at(0).compiler, real_path(library));
  EXPECT_EQ(headers_of("cuda/lib64/libnvrtc.so.13"), "cuda/include, cuda/include/cccl");
}

TEST_F(Toolkits, WheelsOfBothLayoutsAreFound) {
  const std::string nvidia = "lib/python3.12/site-packages/nvidia/";
  for (const char* name :
       {"cu13/lib/libnvrtc.so.13", "cu13/include/cuda_fp16.h", "cuda_nvrtc/lib/libnvrtc.so.12",
        "cuda_runtime/include/cuda_fp16.h", "cuda_cccl/include/cuda/version"}) {
    write(nvidia + name, "");
  }
  const Setting environment("VIRTUAL_ENV", real_path(path("")));
  EXPECT_EQ(headers_of(nvidia + "cu13/lib/libnvrtc.so.13"), nvidia + "cu13/include");
  EXPECT_EQ(headers_of(nvidia + "cuda_nvrtc/lib/libnvrtc.so.12"),
            cat(nvidia, "cuda_runtime/include, ", nvidia, "cuda_cccl/include"));
}

TEST_F(Toolkits, WithNoneTheErrorListsThePlacesTried) {
  const Setting only("CUBIND_NVRTC_DIR", path("empty"));
  EXPECT_TRUE(refused([] { choose_toolkit(search_toolkits(), kHopper); }, Status::Unavailable,
                      {"NVRTC", "Places tried", path("empty")}));
  const Toolkit broken{.compiler = write("libnvrtc.so.13", "not a library"), .major = 13};
  EXPECT_TRUE(refused([&] { Nvrtc::of(broken); }, Status::Unavailable, {broken.compiler}));
}

TEST_F(Toolkits, AnOlderOneIsChosenForAnOlderDriverOrGpu) {
  const ToolkitSearch search{.found = {{.major = 13}, {.major = 12}}};
  EXPECT_EQ(choose_toolkit(search, {90, 13000}).major, 13);
  EXPECT_EQ(choose_toolkit(search, {90, 12040}).major, 12);
  EXPECT_EQ(choose_toolkit(search, {70, 13000}).major, 12);
}

TEST(Versions, ACubinIsMadeWherePossibleAndOtherwisePtx) {
  const auto choice = [](Target target, int nvrtc) {
    return architecture_name(architecture_for(target, nvrtc, std::array{75, 80, 86, 90}));
  };
  EXPECT_EQ(choice({90, 12040}, 12080), "sm_90");
  EXPECT_EQ(choice({89, 12040}, 12040), "sm_86");
  EXPECT_EQ(choice({120, 13000}, 12040), "compute_90");
  EXPECT_TRUE(refused([&] { choice({90, 12040}, 13000); }, Status::Unsupported, {"NVRTC 13.0", "CUDA 12.4"}));
  EXPECT_TRUE(
      refused([&] { choice({120, 12040}, 12060); }, Status::Unsupported, {"NVRTC 12.6", "CUDA 12.4"}));
  EXPECT_TRUE(refused([&] { choice({70, 13000}, 13000); }, Status::Unsupported, {"sm_70"}));
}

}  // namespace
}  // namespace cubind
