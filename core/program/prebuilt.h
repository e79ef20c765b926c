#pragma once

#include "program/program.h"
#include "reflect/contents.h"

namespace cubind {

struct Prebuilt {
  Image image;  ///< A cubin or PTX, with no interface yet.
  ImageContents contents;
};

/// Checks a cubin, PTX or fatbin, and gives all the code in it. Throws BadImage or Unsupported.
std::vector<Prebuilt> all_prebuilt(ByteView bytes);

/// Checks a cubin, PTX or fatbin, and takes from it the code that suits `target` best: the driver then loads
/// just what was described. Any code suits the host device. Throws BadImage or Unsupported.
Prebuilt choose_prebuilt(ByteView bytes, Target target);

}  // namespace cubind
