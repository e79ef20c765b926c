#pragma once

#include <cstdint>

namespace cubind {

/// The machine's main memory, in bytes.
std::uint64_t physical_memory();

}  // namespace cubind
