#pragma once

#include <vector>

#include "reflect/dwarf.h"

namespace cubind {

struct TupleElement {
  std::uint64_t index = 0;  ///< As `get` takes it.
  const DebugEntry* type = nullptr;
  std::uint64_t offset = 0;
};

/// What a tuple of libstdc++, libc++ or libcu++ stores, by index. An empty class may be left out. Nothing
/// for any other type, or if the tuple holds something that is no element.
std::optional<std::vector<TupleElement>> tuple_elements(const DebugEntry& record);

}  // namespace cubind
