#pragma once

#include <span>
#include <string>

#include "types/type.h"

namespace cubind {

using ShapeView = std::span<const std::int64_t>;

/// Whether the same bytes mean the same thing as either type. Records agree by their fields' names, offsets
/// and types, whatever they are called themselves. A host enum agrees with its own integer type too.
bool agree(const Type& a, const Type& b);

/// Where two records that do not agree first differ, as a clause in brackets; else nothing.
std::string explain_difference(const Type& given, const Type& wanted);

/// Whether contiguous memory of `shape` elements may be read through a pointer to `pointee`.
bool fits_pointer(const Type& element, ShapeView shape, const Type& pointee);

/// Whether two arrays have the same bytes for the same values, when arrays and vectors count as axes.
bool same_layout(const Type& a, ShapeView a_shape, const Type& b, ShapeView b_shape);

}  // namespace cubind
