#pragma once

#include <cstdint>
#include <unordered_map>

#include "base/error.h"
#include "types/type.h"

namespace cubind {

/// How deep records, arrays and pointers may nest, so that walks can recurse. A pointer to a record ends it.
constexpr int kMostNesting = 128;

/// A record's members with all of theirs, an array's element counting once. Records can share a member's
/// type, so without this a few lines could describe a type that no walk gets to the end of.
constexpr std::uint64_t kMostMembers = std::uint64_t{1} << 20;

/// The largest device type or global. Its size in bits, and the sum of a few such sizes, then fit 64 bits.
constexpr std::uint64_t kMostTypeBytes = std::uint64_t{1} << 56;

/// Every type is checked where it is made, so that nothing that walks one needs a guard of its own.
class TypeLimits {
 public:
  explicit TypeLimits(Status refusal) : refusal_(refusal) {}

  /// Returns how deep the type nests; one that contains itself is too deep. Takes time for each distinct type
  /// once, over all calls.
  int check(const Type& type);

 private:
  struct Extent {
    int depth = 0;
    std::uint64_t members = 0;
  };

  Extent measure(const Type& type, int above, const Type& root);
  void check_depth(int depth, const Type& root) const;

  Status refusal_;
  std::unordered_map<const Type*, Extent> records_;
};

/// How deep a type that is within the limits nests: 0 for a scalar.
int nesting(const Type& type);

[[noreturn]] void refuse_nesting(Status status, std::string_view name);

}  // namespace cubind
