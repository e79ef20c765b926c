#pragma once

#include <span>
#include <string>

#include "compile/cuda/toolkit.h"
#include "reflect/contents.h"

namespace cubind {

struct LinkInput {
  std::string name;
  ByteView ptx;  ///< Relocatable, and ending with a NUL.
};

/// Makes a cubin with the toolkit's nvJitLink, which is loaded at the first call. Throws Unavailable if there
/// is none, and CompileFailed with its log.
Bytes link_ptx(const Toolkit& toolkit, Architecture architecture, std::span<const std::string> flags,
               std::span<const LinkInput> inputs);

}  // namespace cubind
