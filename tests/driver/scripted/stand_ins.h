#pragma once

#include "machine.h"

namespace scripted {

using Globals = std::map<std::string, std::pair<CUdeviceptr, std::size_t>>;

/// One thread of a launch.
struct Thread {
  const Globals& globals;
  const std::vector<std::vector<std::byte>>& parameters;
  unsigned index;  ///< In the grid.
};

/// C++ that does what a kernel of the samples or of kernels.cu does.
struct StandIn {
  std::vector<std::size_t> parameter_sizes;
  void (*run)(const Thread& thread) = nullptr;
  double (*seconds)(const Thread& thread) = nullptr;
};

const StandIn& stand_in_for(const std::string& symbol);

}  // namespace scripted
