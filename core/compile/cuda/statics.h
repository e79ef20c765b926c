#pragma once

#include <span>

#include "compile/cuda/passes.h"

namespace cubind {

/// Gives each static whose symbol another unit also uses a symbol of its own, in the form that nvcc does.
/// NVRTC leaves them alike, and the driver finds only one of a name. `code` holds the PTX of each of `units`.
void separate_statics(std::span<const Unit> units, std::span<CodeCompile> code);

}  // namespace cubind
