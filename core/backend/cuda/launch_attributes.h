#pragma once

#include <cuda.h>

#include "backend/backend.h"

namespace cubind {

/// What a cooperative or cluster launch adds to a plain one.
class LaunchAttributes {
 public:
  explicit LaunchAttributes(const LaunchShape& shape) {
    if (shape.cooperative) {
      items_[count_].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
      items_[count_++].value.cooperative = 1;
    }
    if (shape.cluster[0] != 0) {
      items_[count_].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
      items_[count_++].value.clusterDim = {shape.cluster[0], shape.cluster[1], shape.cluster[2]};
    }
  }

  std::span<CUlaunchAttribute> items() { return {items_.data(), count_}; }

  CUlaunchConfig config(const LaunchShape& shape, CUstream stream) {
    return {shape.grid[0],  shape.grid[1],      shape.grid[2], shape.block[0], shape.block[1],
            shape.block[2], shape.shared_bytes, stream,        items_.data(),  count_};
  }

 private:
  std::array<CUlaunchAttribute, 2> items_{};
  unsigned count_ = 0;
};

}  // namespace cubind
