#pragma once

#include <bit>
#include <cstdint>
#include <new>
#include <vector>

namespace cubind {

/// Finds entries by their `address()`, which several may share. A search touches one small array and no other
/// entry. In a large upload, each node of a std::unordered_multimap would be a cache miss.
template <class Entry>
class AddressTable {
 public:
  /// An entry at `address` that `matches`, or null.
  template <class Matches>
  const Entry* find(const void* address, const Matches& matches) const {
    if (slots_.empty()) return nullptr;
    const std::uint32_t hash = hash_of(address);
    for (std::uint32_t at = hash & mask(); slots_[at] != 0; at = (at + 1) & mask()) {
      if (((slots_[at] ^ hash) & ~mask()) != 0) continue;
      const Entry& entry = entries_[(slots_[at] & mask()) - 1];
      if (entry.address() == address && matches(entry)) return &entry;
    }
    return nullptr;
  }

  void add(Entry entry) {
    if (2 * entries_.size() >= slots_.size()) grow();
    entries_.push_back(std::move(entry));
    index(entries_.size() - 1);
  }

  void clear() {
    entries_.clear();
    slots_.clear();
  }

 private:
  static std::uint32_t hash_of(const void* address) {
    const std::uint64_t mixed = std::bit_cast<std::uintptr_t>(address) * 0x9E3779B97F4A7C15;
    return static_cast<std::uint32_t>((mixed ^ (mixed >> 32)) * 0x9E3779B97F4A7C15 >> 32);
  }

  [[nodiscard]] std::uint32_t mask() const { return static_cast<std::uint32_t>(slots_.size() - 1); }

  void grow() {
    if (slots_.size() > std::uint32_t{1} << 30) throw std::bad_alloc();
    slots_ = std::vector<std::uint32_t>(slots_.empty() ? 16 : 2 * slots_.size());
    for (std::size_t i = 0; i < entries_.size(); ++i) index(i);
  }

  void index(std::size_t entry) {
    const std::uint32_t hash = hash_of(entries_[entry].address());
    std::uint32_t at = hash & mask();
    while (slots_[at] != 0) at = (at + 1) & mask();
    slots_[at] = (hash & ~mask()) | static_cast<std::uint32_t>(entry + 1);
  }

  std::vector<Entry> entries_;
  /// An open-addressed table that is at most half full. An empty slot is 0. Any other holds an entry's
  /// index plus 1 in the bits of `mask`, and part of the entry's hash in the other bits.
  std::vector<std::uint32_t> slots_;
};

}  // namespace cubind
