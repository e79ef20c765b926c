#pragma once

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "runtime/read_back.h"
#include "types/value.h"

namespace cubind {

class Allocation;
class Device;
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
  bool unaligned = false;  ///< A pointer lies at an address that 8 does not divide.
};

/// Runs a write of pointers and then their adoption, even if the write fails: a part of it may have landed.
template <class Write, class Adopt>
void write_and_adopt(const Write& write, const Adopt& adopt) {
  try {
    write();
  } catch (...) {
    adopt();
    throw;
  }
  adopt();
}

/// Device memory that holds pointers, and owns what they point to: a module's globals, or an allocation.
/// Kernels move pointers about, so only a read-back of that memory can show that a buffer is no longer
/// needed. The structs that were uploaded behind its pointers are its parts, and are read back with it.
class Holder : public std::enable_shared_from_this<Holder> {
 public:
  explicit Holder(Device& owner) : device(owner) {}
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;
  virtual ~Holder();

  /// Call it after the write is queued, so that a sweep on another thread cannot miss the new pointers.
  /// `replacing` is false where the memory held no pointers before.
  void adopt(const Claims& claims, bool replacing);

  /// While the result lives, nothing that this lets go of is freed. So a pointer that is read from now on can
  /// still be resolved after another thread has replaced it.
  [[nodiscard]] std::shared_ptr<const void> watch();

  /// All that its pointers may lead to, for a copy of the bytes in `from` to `to`.
  Claims claims(AddressRange from, Address to);
  /// Only the views that were written into `from`.
  Claims views_in(AddressRange from, Address to);
  /// What a copy that is about to be queued must own: `claims`, or less if a read-back is the quicker way.
  Claims claims_of_copy(AddressRange from, Address to);

  /// The buffer that the pointer at `slot` leads to: unowned if the address lies in none, null for null.
  std::shared_ptr<const Buffer> resolve(Address slot, Address address, const TypeRef& pointee);

  /// Lets go of what nothing points to, if `forced` or if that is worth a read-back. Says whether it did.
  bool sweep_if(bool forced);

  Device& device;

 protected:
  [[nodiscard]] virtual std::vector<AddressRange> pointer_memory() const = 0;

 private:
  /// The extent and type of a view that was bound, which its address alone does not tell.
  struct View {
    TypeRef type;
    Shape shape;
  };
  using Views = std::map<std::pair<Address, Address>, View>;  ///< By address, then slot.
  using Allocations = std::multimap<Address, std::shared_ptr<Allocation>>;
  struct Reached {
    Allocations allocations;
    Views views;
  };

  [[nodiscard]] const View* view_at(Address slot, Address address, const Type& pointee) const;
  void add_whole(const std::weak_ptr<Holder>& whole);
  std::vector<std::shared_ptr<Holder>> wholes();
  void take(const Claims& claims, bool replacing);
  void claim_all(Claims& claims, AddressRange from, Address to);
  void claim_view(Claims& claims, const Views::value_type& view, AddressRange from, Address to) const;
  void hold(const std::shared_ptr<Allocation>& allocation);
  /// Visits the entries of `held_` that reach `address`, the nearest first.
  template <class Visit>
  void each_reaching(Address address, const Visit& visit) const;
  [[nodiscard]] std::shared_ptr<Allocation> held_at(Address address, std::uint64_t size) const;
  /// Reads back its own memory and that of `parts`, and follows the pointers from the first.
  [[nodiscard]] Reached trace(std::span<const Allocation* const> parts) const;
  /// Returns what it let go of, to be freed once the lock is released. Does nothing if that would take
  /// reading more than `most` bytes of parts.
  Allocations sweep(std::uint64_t most = UINT64_MAX);

  std::mutex mutex_;
  Allocations held_;
  Views views_;
  std::set<std::weak_ptr<Holder>, std::owner_less<>> wholes_;  ///< What this is a part of.
  std::vector<std::weak_ptr<Allocations>> watches_;
  std::uint64_t longest_borrowed_ = 0;
  std::uint64_t added_weight_ = 0;
  std::uint64_t kept_weight_ = 0;
  bool unaligned_ = false;
  bool stale_ = false;
  bool listed_ = false;
  bool put_off_ =
      false;  ///< Since the last write, a sweep has found its parts too large to be worth reading.
};

}  // namespace cubind
