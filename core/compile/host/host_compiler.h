#pragma once

#include <span>
#include <string>

#include "compile/cache/dependencies.h"
#include "compile/source/unit.h"
#include "reflect/merge.h"

namespace cubind {

/// Builds `units`, whose own interfaces are `parts`, into a shared library for the host device, with an entry
/// for each kernel and global of `whole`. What the compiler read is added to `reads`.
Bytes compile_for_host(std::span<const Unit> units, std::span<const FileInterface> parts,
                       const Interface& whole, CxxReads& reads);

/// Changes whenever `compile_for_host` could give another result for the same input. Runs no process.
std::string host_compiler_identity();

}  // namespace cubind
