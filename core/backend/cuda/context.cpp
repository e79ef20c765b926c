#include "backend/cuda/context.h"

namespace cubind {

Context::Context(const Driver& functions, int ordinal) : cuda(functions) {
  cuda.check(cuda.DeviceGet(&device, ordinal), "open the GPU");
}

int Context::attribute(CUdevice_attribute which) const {
  require_driver();
  int value = 0;
  cuda.check(cuda.DeviceGetAttribute(&value, which, device), "read the GPU's properties");
  return value;
}

CUcontext Context::retain() {
  require_driver();
  const std::scoped_lock lock(mutex_);
  if (handle_.load() == nullptr) {
    CUcontext context = nullptr;
    cuda.check(cuda.DevicePrimaryCtxRetain(&context, device), "start the GPU's context");
    handle_.store(context, std::memory_order_release);
  }
  return handle_.load();
}

}  // namespace cubind
