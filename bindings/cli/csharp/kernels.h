#pragma once

#include "csharp/code.h"
#include "csharp/mapping.h"

namespace cubind_cli::csharp {

/// Writes the class `name`, whose methods take just the kernel's parameters.
void write_kernel(Code& code, const Mapping& mapping, const Declaration& kernel, const std::string& name);

}  // namespace cubind_cli::csharp
