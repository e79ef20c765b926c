#pragma once

#include <memory>

#include "backend/backend.h"

namespace cubind {

/// The device that runs kernels on the CPU. Making it needs no compiler.
std::unique_ptr<Backend> make_host_backend();

}  // namespace cubind
