#include "doctor.h"

#include <array>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <set>
#include <vector>

#include "api.h"

namespace cubind_cli {
namespace {

// With __TIME__ in it the source is never cached, so the compilers really run.
constexpr const char* kTestSource = R"(
static_assert(sizeof(__TIME__) != 0, "");
__global__ void put(int* out, int value) { *out = value; })";

std::string release_name(std::uint32_t version) { return cat(version / 1000, ".", version % 1000 / 10); }

cubind_device_info device_info(cubind_device device) {
  cubind_device_info info{.size = sizeof info};
  check(cubind_device_get_info(device, &info));
  return info;
}

std::string device_text(cubind_device device) {
  const cubind_device_info info = device_info(device);
  if (info.architecture == 0) return info.name;
  return cat(info.name, ", sm_", info.architecture, ", ", info.total_memory >> 20, " MiB");
}

std::string component_text(cubind_device device, std::uint32_t component) {
  const char* path = nullptr;
  std::uint32_t version = 0;
  check(cubind_component_find(device, component, &path, &version));
  return version != 0 ? cat(release_name(version), ", ", path) : path;
}

std::string test_launch(cubind_device device) {
  const cubind_source source{.size = sizeof source, .text = kTestSource};
  const Handle kernel = make(cubind_module_kernel, make(cubind_module_compile, device, &source), "put");
  const Handle buffer = make(cubind_buffer_zeros, device, CUBIND_I32, nullptr, 0, 0);
  const cubind_buffer out = buffer;
  const std::int32_t given = 12345;
  const std::array<cubind_value, 2> arguments = {{{CUBIND_BUFFER, &out}, {CUBIND_I32, &given}}};
  const cubind_launch_config config{.size = sizeof config, .grid = {1}, .block = {1}};
  check(cubind_kernel_launch(kernel, &config, arguments.data(), arguments.size()));
  std::int32_t result = 0;
  const cubind_value destination{.type = CUBIND_I32, .data = &result};
  check(cubind_buffer_read(buffer, &destination, 0));
  if (result != given) throw Failure(cat("the kernel wrote ", result, " in place of ", given));
  return cat("a kernel compiled and ran on ", device_info(device).id);
}

class Checkup {
 public:
  /// Prints what `find` returns, or else why it failed, which is a fault only if the thing is `needed`.
  template <class Find>
  void row(const std::string& subject, bool needed, const Find& find) {
    try {
      print("ok", subject, find());
    } catch (const Failure& failure) {
      const bool is_new = told_.insert(failure.what()).second;
      print(needed ? "FAILED" : "absent", subject, is_new ? failure.what() : "for the same reason");
      healthy = healthy && !needed;
    }
  }

  bool healthy = true;

 private:
  static void print(const char* verdict, const std::string& subject, const std::string& text) {
    constexpr int kVerdictWidth = 8;
    constexpr int kSubjectWidth = 14;
    std::cout << std::left << std::setw(kVerdictWidth) << verdict << std::setw(kSubjectWidth) << subject
              << replace_all(text, "\n", "\n" + std::string(kVerdictWidth + kSubjectWidth, ' ')) << '\n'
              << std::flush;
  }

  std::set<std::string> told_;
};

std::vector<Handle> check_gpus(Checkup& checkup) {
  std::uint32_t count = 1;
  // Counting fails only for a driver that is there and does not work.
  const bool is_broken = cubind_device_count(&count) != CUBIND_OK;
  checkup.row("driver", is_broken || count > 1, [&] {
    Handle first;
    const cubind_status status = cubind_device_open("cuda", first.out());
    if (status == CUBIND_UNAVAILABLE && !is_broken && count == 1) {
      throw Failure(cat(cubind_last_error(),
                        ".\nA GPU needs NVIDIA's driver for CUDA 12.4 or later. In a container, pass the GPU "
                        "in; CUDA_VISIBLE_DEVICES can hide it too."));
    }
    check(status);
    return "for CUDA " + release_name(device_info(first).driver_version);
  });
  std::vector<Handle> gpus;
  for (std::uint32_t i = 0; i + 1 < count; ++i) {
    checkup.row(cat("cuda:", i), true,
                [&] { return device_text(gpus.emplace_back(make(cubind_device_at, i))); });
  }
  return gpus;
}

}  // namespace

bool doctor() {
  Checkup checkup;
  checkup.row("cubind", true, [] { return std::string(cubind_version()); });
  const std::vector<Handle> gpus = check_gpus(checkup);
  const Handle host = make(cubind_device_open, "host");
  checkup.row("host", true, [&] { return device_text(host); });

  Handle chosen;
  checkup.row("default", true, [&] {
    const char* warning = nullptr;
    check(cubind_device_default(chosen.out(), &warning));
    return std::string(device_info(chosen).id);
  });
  const bool on_host = chosen != 0 && device_info(chosen).architecture == 0;
  const auto component = [&](const char* subject, std::uint32_t which, bool needed) {
    checkup.row(subject, needed, [&] { return component_text(chosen != 0 ? chosen : host, which); });
  };
  component("NVRTC", CUBIND_COMPONENT_NVRTC, true);
  component("headers", CUBIND_COMPONENT_HEADERS, false);
  component("nvcc", CUBIND_COMPONENT_NVCC, false);
  component("C++ compiler", CUBIND_COMPONENT_HOST_COMPILER, on_host);
  component("cache", CUBIND_COMPONENT_CACHE, false);

  for (const Handle& gpu : gpus) checkup.row("launch", true, [&] { return test_launch(gpu); });
  if (on_host) checkup.row("launch", true, [&] { return test_launch(host); });
  return checkup.healthy;
}

}  // namespace cubind_cli
