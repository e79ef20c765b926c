#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace cubind {

// Paths are UTF-8.

/// Throws FileError, naming the path and the cause.
Bytes read_file(const std::string& path);

/// Nothing if the variable is unset or empty.
std::optional<std::string> environment_variable(const char* name);

}  // namespace cubind
