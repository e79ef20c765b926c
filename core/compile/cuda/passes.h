#pragma once

#include <set>
#include <string>

#include "compile/cuda/translator.h"
#include "reflect/describe.h"

namespace cubind {

// The two ways in which a unit goes through its compiler. Both throw CompileFailed with the compiler's log,
// and add the files that nvcc read to `files_read`.

/// What they throw where NVRTC has refused a source that nvcc may take.
class NeedsNvcc : public Error {
 public:
  NeedsNvcc(const std::string& message, std::string why)
      : Error(Status::CompileFailed, message), need(std::move(why)) {}
  std::string need;  ///< "a.cu holds host code".
};

struct CodeCompile {
  Bytes image;  ///< A cubin, or PTX for a virtual architecture.
  ImageContents contents;
  std::string log;
};

/// The optimised compile, whose image runs.
CodeCompile compile_code(const Unit& unit, Architecture architecture, std::set<std::string>& files_read);

/// The debug compile, as far as PTX, repeated until the probe has nothing more to ask. `image` shows what to
/// ask first.
TypesCompile compile_types(const Unit& unit, Architecture architecture, const ImageContents& image,
                           Provenance provenance, std::set<std::string>& files_read);

}  // namespace cubind
