#pragma once

#include "reflect/probe.h"

namespace cubind {

/// The built-in type that a base type or one of the toolkit's structs stands for, or null.
const Type* known_type(const DebugEntry& entry, const ProbeResults& probed);

/// A base class without its tail padding, which the compiler describes as a struct of its own.
inline bool is_base_subobject(const DebugEntry& entry) { return entry.name.starts_with("__SO_"); }

}  // namespace cubind
