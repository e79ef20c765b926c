#pragma once

#include <unordered_map>
#include <utility>

#include "base/per_thread.h"
#include "types/type.h"

namespace cubind {

/// What `make` gave for this pair of types before, on this thread: the launch path takes no lock.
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
