#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "base/error.h"

namespace cubind {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

/// Reads a T from memory of any alignment.
template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// a * b. A product that no address space could hold is refused.
inline std::uint64_t checked_product(std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t kLimit = std::uint64_t{1} << 62;
  if (b != 0 && a > kLimit / b) fail(Status::InvalidArgument, "the size ", a, " x ", b, " overflows");
  return a * b;
}

}  // namespace cubind
