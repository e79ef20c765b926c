#include "runtime/devices.h"

#include <charconv>

#include "backend/cuda/cuda_backend.h"
#include "backend/host/host_backend.h"
#include "platform/files.h"

namespace cubind {
namespace {

constexpr int kHost = -1;

std::shared_ptr<Device> device_numbered(int ordinal) {
  struct Opened {
    std::mutex mutex;
    std::map<int, std::shared_ptr<Device>> devices;
  };
  static auto* const opened = new Opened;
  const std::scoped_lock lock(opened->mutex);
  std::shared_ptr<Device>& device = opened->devices[ordinal];
  if (!device)
    device = std::make_shared<Device>(ordinal == kHost ? make_host_backend() : make_cuda_backend(ordinal));
  return device;
}

}  // namespace

std::uint32_t device_count() { return find_gpus().count + 1; }

std::shared_ptr<Device> device_at(std::uint32_t index) {
  const std::uint32_t count = device_count();
  if (index >= count)
    fail(Status::BadIndex, "there is no device number ", index, " among ", counted(count, "device"));
  return device_numbered(index + 1 == count ? kHost : static_cast<int>(index));
}

std::shared_ptr<Device> open_device(std::string_view id) {
  if (id == "host") return device_numbered(kHost);
  std::uint32_t ordinal = 0;
  if (id != "cuda") {
    const std::string_view digits = id.starts_with("cuda:") ? id.substr(5) : "";
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), ordinal);
    if (error != std::errc() || end != digits.end()) {
      fail(Status::InvalidArgument, "'", id, "' names no device. Write 'cuda', 'cuda:N' or 'host'");
    }
  }
  const Gpus gpus = find_gpus();
  if (ordinal >= gpus.count) {
    fail(Status::Unavailable, "cannot open '", id,
         "': ", gpus.count == 0 ? gpus.why_none : cat("this machine has ", counted(gpus.count, "GPU")));
  }
  return device_numbered(static_cast<int>(ordinal));
}

std::shared_ptr<Device> device_with(Address address) {
  return find_gpus().count <= 1 ? open_device("cuda") : device_numbered(gpu_with_address(address));
}

std::shared_ptr<Device> device_with_stream(std::uint64_t stream) {
  return find_gpus().count <= 1 ? open_device("cuda") : device_numbered(gpu_with_stream(stream));
}

DefaultDevice default_device() {
  if (const auto id = environment_variable("CUBIND_DEVICE")) {
    try {
      return {open_device(*id)};
    } catch (const Error& error) {
      fail(error.status(), "CUBIND_DEVICE: ", error.what());
    }
  }
  if (find_gpus().count != 0) return {device_numbered(0)};
  static std::atomic_flag warned;
  return {device_numbered(kHost),
          warned.test_and_set() ? ""
                                : "found no NVIDIA driver or GPU, so kernels run on the CPU. Open the device "
                                  "'host', or set CUBIND_DEVICE=host, to choose that without this warning"};
}

}  // namespace cubind
