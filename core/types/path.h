#pragma once

#include <string_view>

#include "types/numbers.h"
#include "types/type.h"

namespace cubind {

/// A place inside a value.
struct Part {
  TypeRef type;
  std::uint64_t offset = 0;
  Bits bits;

  /// How many bytes it touches.
  [[nodiscard]] std::uint64_t size() const {
    return bits.size != 0 ? (bits.offset + bits.size + 7) / 8 : type->size;
  }
};

/// The length of the name that a path starts with: of "sim::grid" in "sim::grid[1].w".
std::size_t root_length(std::string_view path);

/// Follows the fields, indices and slices that come after the first `start` characters of `path`.
Part follow_path(const TypeRef& root, std::string_view path, std::size_t start);

}  // namespace cubind
