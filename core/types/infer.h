#pragma once

#include "types/value.h"

namespace cubind {

/// The shape of the array of `element` that a value stands for; empty if it is one element. A value that has
/// no such shape gets one that `convert` will refuse.
Shape infer_shape(const Value& value, const Type& element, TypeSource& types);

/// The device type that holds a host type's values as they are. Throws a Refusal if it has none.
TypeRef natural_type(const TypeRef& host);

}  // namespace cubind
