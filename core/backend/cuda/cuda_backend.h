#pragma once

#include <memory>

#include "backend/backend.h"

namespace cubind {

struct Gpus {
  std::uint32_t count = 0;
  std::string why_none;
};

/// Loads the driver. None if there is no driver or no GPU; an error if the driver is there but fails.
Gpus find_gpus();

// These two give a GPU's ordinal. There must be a GPU.
int gpu_with_address(Address address);
int gpu_with_stream(std::uint64_t stream);

/// Takes no memory on the GPU until it is first used.
std::unique_ptr<Backend> make_cuda_backend(int ordinal);

}  // namespace cubind
