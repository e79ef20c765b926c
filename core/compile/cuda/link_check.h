#pragma once

#include <span>
#include <string>

#include "reflect/contents.h"

namespace cubind {

struct LinkedFile {
  std::string name;
  std::span<const Linkage> linkages;
};

/// Throws CompileFailed for each name that is defined twice, never, or with another size than it is declared
/// with. The linkers would say so too, but in mangled names, without the files, and differently on each
/// device.
void check_linkage(std::span<const LinkedFile> files);

}  // namespace cubind
