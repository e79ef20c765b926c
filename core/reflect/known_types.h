#pragma once

#include "reflect/probe.h"

namespace cubind {

// Recognises the types of the toolkit and the standard libraries, whose private members users never see.

/// The built-in type that a base type or one of the toolkit's structs stands for, or null.
const Type* known_type(const DebugEntry& entry, const ProbeResults& probed);

/// Whether the type is cudaTextureObject_t, which is only a typedef of an integer, or a typedef of that.
bool is_texture(const DebugEntry* type);

/// Whether a base class is offered as a type by itself: not one of a library's internals, nor the copy
/// without tail padding that the compiler makes for a derived class.
inline bool stands_alone(const DebugEntry& base) { return !bare_name(base).starts_with("__"); }

struct TupleElement {
  std::uint64_t index = 0;  ///< As `get` takes it.
  const DebugEntry* type = nullptr;
  std::uint64_t offset = 0;
};

/// What a tuple of libstdc++, libc++ or libcu++ stores, by index. An empty class may be left out. Nothing
/// for any other type, or if the tuple holds something that is no element.
std::optional<std::vector<TupleElement>> tuple_elements(const DebugEntry& record);

}  // namespace cubind
