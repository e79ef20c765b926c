#pragma once

#include "runtime/type_handles.h"

namespace cubind {

/// The device type for a value whose place has a size but no known type. Throws a Refusal unless the value
/// states its own widths and has that size.
TypeRef stated_type(const Value& value, std::uint64_t size, const HandleResolver& types,
                    bool reading = false);

}  // namespace cubind
