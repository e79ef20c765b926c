#pragma once

#include <vector>

#include "values.h"

namespace capi_test {

/// Throws at the first call that fails, and otherwise checks its own result.
struct Job {
  const char* name;
  void (*run)(cubind_device device);
};

/// The five jobs, and then some that reach the rest of the driver's functions.
const std::vector<Job>& jobs();

}  // namespace capi_test
