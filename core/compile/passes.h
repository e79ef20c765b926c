#pragma once

#include <string>

#include "compile/unit.h"
#include "reflect/describe.h"

namespace cubind {

// The two ways in which a source goes through NVRTC. Both throw CompileFailed with the compiler's log.

struct CodeCompile {
  Image image;  ///< With no interface yet.
  ImageContents contents;
  std::string log;
};

/// The optimised compile, whose image runs.
CodeCompile compile_code(const Unit& unit, Architecture architecture);

/// The debug compile, as far as PTX, repeated until the probe has nothing more to ask. `image` shows what to
/// ask first.
TypesCompile compile_types(const Unit& unit, Architecture architecture, const ImageContents& image,
                           Provenance provenance);

}  // namespace cubind
