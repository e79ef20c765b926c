#pragma once

#include <cuda.h>

#include <algorithm>

#include "backend/backend.h"

namespace cubind {

/// Describes a copy as the driver's CUDA_MEMCPY2D or CUDA_MEMCPY3D, in as many parts as its limits need.
template <class Description, class Visit>
void describe_copy(const Copy& copy, const Visit& visit) {
  constexpr std::uint64_t kMostPitch = 0x7FFFFFFF;
  const bool pitched = copy.rows > 1 && std::max(copy.to_pitch, copy.from_pitch) <= kMostPitch;
  for (std::uint64_t row = 0; row < (pitched ? 1 : copy.rows); ++row) {
    Description part{.srcMemoryType = CU_MEMORYTYPE_DEVICE, .dstMemoryType = CU_MEMORYTYPE_DEVICE};
    part.srcDevice = copy.from + row * copy.from_pitch;
    part.dstDevice = copy.to + row * copy.to_pitch;
    part.srcPitch = pitched ? copy.from_pitch : 0;
    part.dstPitch = pitched ? copy.to_pitch : 0;
    part.WidthInBytes = copy.width;
    part.Height = pitched ? copy.rows : 1;
    visit(part);
  }
}

}  // namespace cubind
