#pragma once

#include "csharp/code.h"
#include "csharp/mapping.h"

namespace cubind_cli::csharp {

/// Writes the class `Types`. `attribute` ties each of its types to the program's own.
void write_types(Code& code, Mapping& mapping, const std::string& attribute);

}  // namespace cubind_cli::csharp
