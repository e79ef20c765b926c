#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/per_thread.h"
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

/// Caches the result of `make` for a pair of types. Each thread has its own cache, so a launch takes no lock.
template <class Make>
auto remembered(const Type& a, const Type& b, Make make) {
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  struct Hash {
    std::size_t operator()(const Key& key) const noexcept { return key.first * 1000003 + key.second; }
  };
  constexpr std::size_t kMostEntries = 4096;
  auto& cache = per_thread<std::unordered_map<Key, decltype(make()), Hash>>();
  const Key key{a.id, b.id};
  if (const auto found = cache.find(key); found != cache.end()) return found->second;
  auto result = make();
  if (cache.size() >= kMostEntries) cache.clear();
  cache.emplace(key, result);
  return result;
}

}  // namespace cubind
