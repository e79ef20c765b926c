// Arrays that cross between cubind and another library, with no copy. A borrowed array becomes an allocation
// like any other, so it lives for as long as something uses it or points to it. The two libraries' streams
// are joined when an array crosses and again when it goes back, so neither sees the other's unfinished work.
#pragma once

#include <functional>

#include "runtime/memory/buffer.h"

namespace cubind {

/// Another library's array.
struct ForeignArray {
  Address address = 0;
  TypeRef type;
  Shape shape;
  Shape strides;  ///< In bytes; empty for row-major with no gaps.
  bool read_only = false;
  std::uint64_t stream = 0;         ///< The producer's CUstream.
  std::function<void()> give_back;  ///< Called once, when nothing holds or uses the array, unless this fails.
};

/// A buffer over the array. With no device, it is on the GPU that has the address.
BufferRef borrow(Device* device, ForeignArray array);

/// Readies a buffer for another library, whose `stream` then comes after our work so far.
void lend(const Buffer& buffer, std::uint64_t stream);

}  // namespace cubind
