#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "reflect/describe.h"

namespace cubind {

/// What one of several linked sources defines.
struct FileInterface {
  std::string file;
  std::shared_ptr<Interface> interface;
};

/// One interface for all the parts. If their `linked` image is given, it holds just what that does. Statics
/// of one name in several files are told apart by the files' names: "forces::count".
std::shared_ptr<Interface> merge(std::span<const FileInterface> parts, const ImageContents* linked);

/// What the symbol of a static holds to show its file: "_4_a_cu_" for "src/a.cu".
std::string file_tag(std::string_view file);

/// For each of the `files` that a prebuilt image was linked from, the kernels and globals that came from it.
/// Any that no file declares are given to the first.
std::vector<ImageContents> share_out(const ImageContents& image, std::span<const TypesCompile> compiles,
                                     std::span<const std::string> files);

}  // namespace cubind
