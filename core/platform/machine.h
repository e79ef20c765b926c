#pragma once

#include <cstdint>

namespace cubind {

/// The machine's main memory, in bytes.
std::uint64_t physical_memory();

/// Whether the process has memory at that address.
bool is_mapped(std::uintptr_t address);

}  // namespace cubind
