#pragma once

#include <map>
#include <vector>

#include "runtime/read_back.h"
#include "types/value.h"

namespace cubind {

class Allocation;
class Holder;
struct Buffer;

/// Says that a pointer to `buffer` was written at `slot`.
struct Claim {
  Address slot = 0;  ///< 0 if there is no one place.
  std::shared_ptr<const Buffer> buffer;
};

/// All that one write must make its holder own.
struct Claims {
  std::vector<Claim> buffers;
  std::vector<std::shared_ptr<Allocation>> allocations;
  /// Those of `allocations` that are to be parts of the holder.
  std::vector<std::shared_ptr<Allocation>> parts;
  bool unaligned = false;  ///< A pointer lies at an address that 8 does not divide.
};

/// Allocations, and the views of them that were bound, found by address. It has no lock.
class Holdings {
 public:
  /// What an entry weighs beside its bytes, so that many small ones are worth a read-back too.
  static constexpr std::uint64_t kEntryWeight = std::uint64_t{256} << 10;

  /// The extent and type of a view, which its address alone does not tell.
  struct View {
    TypeRef type;
    Shape shape;
  };

  /// Adds all but the allocation that is `self`. Says whether any address is new.
  bool add(const Claims& claims, const Holder* self);
  /// Adds the entries of `other` that a word in `memory` leads to, and returns the new allocations.
  std::vector<const Allocation*> add_reached(const Holdings& other, ByteView memory, bool unaligned);
  /// Adds the entries to `claims`, with the slots that they have once the bytes in `from` are copied to `to`.
  void claim(Claims& claims, AddressRange from, Address to) const;

  /// The allocation that has all of a range.
  [[nodiscard]] std::shared_ptr<Allocation> holding(Address address, std::uint64_t size) const;
  /// The view that a pointer at `slot` was given, or else the best that starts at its address.
  [[nodiscard]] const View* view_at(Address slot, Address address, const Type& pointee) const;
  [[nodiscard]] bool contains(const Allocation& allocation) const;
  [[nodiscard]] bool is_last_owner_of_any() const;

  [[nodiscard]] std::size_t entries() const { return allocations_.size() + views_.size(); }
  [[nodiscard]] std::uint64_t weight() const { return bytes_ + entries() * kEntryWeight; }

 private:
  bool hold(const std::shared_ptr<Allocation>& allocation);
  /// Visits the allocations that reach `address`, the nearest first.
  template <class Visit>
  void each_reaching(Address address, const Visit& visit) const;
  [[nodiscard]] auto views_at(Address address) const;

  std::multimap<Address, std::shared_ptr<Allocation>> allocations_;
  std::map<std::pair<Address, Address>, View> views_;  ///< By address, then slot.
  std::uint64_t bytes_ = 0;
  std::uint64_t longest_borrowed_ = 0;
};

}  // namespace cubind
