#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compile/cuda/toolkit.h"

namespace cubind {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

/// The contents of builtins/. The build generates this function.
std::span<const EmbeddedFile> host_builtin_files();

/// Fills `folder` with the built-ins, and with the headers that go in front of the system's and the
/// toolkit's. A source that nvcc compiled may hold host code, and gets the whole C library.
void write_host_headers(const std::string& folder, const Toolkit& toolkit);

}  // namespace cubind
