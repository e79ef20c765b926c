#pragma once

#include <vector>

#include "description.h"

// The C++ library's own fields are private, and differ between NVRTC's library and nvcc's.
namespace cubind_cli::csharp {

/// The built-in array inside a std::array. Null for one of length 0, and for any other type.
const Member* elements_of_std_array(const Type& type);

/// A type's fields, except that a std::complex has `real` and `imag`, and an empty std::array none.
std::vector<Member> fields_of(const Type& type);

}  // namespace cubind_cli::csharp
