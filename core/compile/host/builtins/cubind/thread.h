#pragma once

#include <cubind/abi.h>
#include <cubind/vectors.h>

// The backend runs one thread at a time, and sets these before each.
inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
constexpr int warpSize = cubind_host_abi::kWarpSize;

namespace __cubind {

inline cubind_host_abi::Services* services;
inline unsigned polls;

inline unsigned thread_rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
inline unsigned lane() { return thread_rank() % warpSize; }

/// Called by whatever a thread may spin on, so that the thread which it waits for gets to run.
inline void poll() {
  if (++polls % 1024 == 0) services->yield();
}

}  // namespace __cubind
