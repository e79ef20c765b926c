#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace cubind {

/// What the host compiler's object file leaves undefined.
struct ObjectNeeds {
  std::vector<std::string> dynamic_shared;  ///< The symbols of its `extern __shared__` arrays.
  bool cpp_library = false;
};

ObjectNeeds read_object_needs(ByteView object);

/// Assembly that defines all of `symbols` at the start of one block of dynamic shared memory.
std::string dynamic_shared_assembly(const std::vector<std::string>& symbols);

}  // namespace cubind
