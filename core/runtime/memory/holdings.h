#pragma once

#include <map>
#include <set>
#include <vector>

#include "runtime/memory/read_back.h"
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

/// Bytes that were read back, and that may hold pointers.
struct Words {
  ByteView bytes;                        ///< As `read_back` lays out `ranges`.
  std::span<const AddressRange> ranges;  ///< At address 0 if they have no one place.
  bool unaligned = false;
};

/// Allocations, and the views of them that were bound, found by address. It has no lock.
class Holdings {
 public:
  /// What an entry weighs beside its bytes, so that many small ones are worth a read-back too.
  static constexpr std::uint64_t kEntryWeight = std::uint64_t{256} << 10;

  /// What the address of a view does not tell. Its allocation is held too, or is the holder.
  struct View {
    std::weak_ptr<Allocation> allocation;
    TypeRef type;
    Shape shape;
  };

  /// Adds all but the allocation that is `self`. Says whether any address is new.
  bool add(const Claims& claims, const Holder* self);
  /// Adds the entries of `other` that the words lead to, and returns the new allocations.
  std::vector<const Allocation*> add_reached(const Holdings& other, const Words& words);
  /// Adds the entries to `claims`, with the slots that they have once the bytes in `from` are copied to `to`.
  void claim(Claims& claims, AddressRange from, Address to) const;
  /// The same for only the views whose slots lie in `from`.
  void claim_within(Claims& claims, AddressRange from, Address to) const;

  /// The nearest allocation that has all of a range, and the longest of those.
  [[nodiscard]] std::shared_ptr<Allocation> holding(Address address, std::uint64_t size) const;
  /// The view that a pointer at `slot` was given, or else the best that starts at its address.
  [[nodiscard]] const View* view_at(Address slot, Address address, const Type& pointee) const;
  [[nodiscard]] bool contains(const Allocation& allocation) const;
  [[nodiscard]] bool is_last_owner_of_any() const;
  /// Only the allocations that `other` lacks.
  [[nodiscard]] Holdings without(const Holdings& other) const;
  [[nodiscard]] bool shares_any_with(const Holdings& other) const;

  /// Counts the additions of an address, or of a view that has no one slot.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  [[nodiscard]] std::size_t entries() const { return allocations_.size() + views_.size(); }
  [[nodiscard]] std::uint64_t weight() const { return bytes_ + entries() * kEntryWeight; }

 private:
  /// Borrowed allocations can overlap. Among those of one scale, only near ones can reach an address.
  struct Key {
    int scale = 0;  ///< 0 for our own, or else one more than the bits of the size.
    Address address = 0;
    std::uint64_t size = 0;
    bool has_owner = false;
    std::uint64_t loan = 0;

    auto operator<=>(const Key&) const = default;
  };
  using Views = std::map<std::pair<Address, Address>, View>;

  static Key key_of(const Allocation& allocation);
  bool hold(const std::shared_ptr<Allocation>& allocation);
  /// Loans are alike if they have one range, and both have an owner or neither has.
  [[nodiscard]] bool holds_its_like(const Allocation& allocation) const;
  /// Visits the allocations that reach `address`. Of loans that are alike, it visits the newest.
  template <class Visit>
  void each_reaching(Address address, const Visit& visit) const;
  /// The views that a pointer may stand for if a kernel has moved it.
  [[nodiscard]] auto candidates_at(Address address) const;
  void claim_view(Claims& claims, const Views::value_type& entry, Address slot) const;

  std::map<Key, std::shared_ptr<Allocation>> allocations_;
  Views views_;                                    ///< By address, then slot.
  std::set<std::pair<Address, Address>> by_slot_;  ///< The keys of `views_`, reversed.
  std::uint64_t bytes_ = 0;
  std::uint64_t version_ = 0;
};

}  // namespace cubind
