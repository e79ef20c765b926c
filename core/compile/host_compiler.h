#pragma once

#include <string>

#include "compile/program.h"

namespace cubind {

/// Builds `source` into a shared library for the host device, with an entry for each kernel and global of
/// `interface`. `text` is the source's own text as UTF-8, already read if it came from a file.
Bytes compile_for_host(const Source& source, const std::string& text, const Interface& interface);

/// Changes whenever `compile_for_host` could give another result for the same input. Runs no process.
std::string host_compiler_identity();

}  // namespace cubind
