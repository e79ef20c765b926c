#pragma once

#include <cstdint>
#include <vector>

#include "compile/unit.h"

namespace cubind {

/// For each kernel of `interface`, the most threads that a block may have. The host compiler has nowhere to
/// keep
/// `__launch_bounds__`, so a source that mentions it goes through NVRTC again, for its PTX.
std::vector<std::uint64_t> launch_bounds(const Unit& unit, const Interface& interface);

}  // namespace cubind
