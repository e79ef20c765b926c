// Which view a pointer on the device was given.
//
// A pointer that was given `x[2:5]` should read back with three elements, but device memory holds only its
// address. So this remembers the views that were written, and the slot that each was written to. A slot's
// entry counts only while the slot still holds that address, since kernels change pointers unseen. A pointer
// with no such entry reads as the longest view at its address, which hides no data.
//
// None of this keeps memory alive. Each collection drops the entries that no pointer needs any more.
#pragma once

#include <map>

#include "runtime/memory/allocation.h"

namespace cubind {

struct Buffer;

/// Says that a pointer to `buffer` is written at `slot`.
struct BoundPointer {
  Address slot = 0;  ///< 0 if it is not known.
  std::shared_ptr<const Buffer> buffer;
};

/// A write or a device copy that puts pointers into memory. `to` may be empty if it overwrites no pointer.
struct PointerWrite {
  AddressRange to;                     ///< From the first byte that is written to the last.
  bool has_gaps = false;               ///< Some of the bytes between those stay as they are.
  Address copied_from = 0;             ///< The source, if this is a copy with no gaps on either side.
  std::vector<BoundPointer> pointers;  ///< Those that lead to buffers.
};

/// This class has no lock of its own, so its owner must guard it.
class BoundViews {
 public:
  struct View {
    Allocation* allocation;
    Address address;
    TypeRef type;
    Shape shape;
    bool needed = false;  ///< By the running collection's findings so far.
  };

  /// Returns how many views are new.
  std::size_t note(const PointerWrite& write);
  /// Call this before an allocation is freed.
  void forget(const Allocation& allocation);

  /// The view that `slot` was given, if that starts at `address`. With `keep`, the next `prune` leaves it.
  const View* given(Address slot, Address address, bool keep = false);
  /// The longest view that starts at `address`, with `keep` as above.
  const View* longest(const Allocation& allocation, Address address, bool keep = false);
  [[nodiscard]] bool has_any_of(const Allocation& allocation) const;

  /// Drops all that was not kept since the last call.
  void prune();

 private:
  /// The allocation's serial, the address, the size in bytes, and then what else tells views apart.
  using Key = std::tuple<std::uint64_t, Address, std::uint64_t, std::uint64_t, Shape>;
  struct Slot {
    std::weak_ptr<View> view;
    bool needed = false;
  };

  void clear_slots(AddressRange range);

  std::map<Key, std::shared_ptr<View>> views_;
  std::map<Address, Slot> slots_;
};

}  // namespace cubind
