#pragma once

#include <mutex>
#include <set>

#include "runtime/holdings.h"

namespace cubind {

class Device;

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
/// needed.
///
/// Structs that are uploaded behind its pointers, or behind theirs, are its parts, and it is their whole. A
/// whole owns its parts' targets too, and reads their memory back with its own. No holder's lock is ever
/// taken while another's is held.
class Holder : public std::enable_shared_from_this<Holder> {
 public:
  /// While it lives, the holders that it was given and their wholes let go of nothing.
  class Pause {
   public:
    Pause() = default;
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();
    void add(Holder& holder);

   private:
    std::set<std::shared_ptr<Holder>> paused_;
  };

  explicit Holder(Device& owner) : device(owner) {}
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;
  virtual ~Holder();

  /// Call it after the write is queued, so that a sweep on another thread cannot miss the new pointers.
  /// `replacing` is false where the memory held no pointers before. Says whether any address was new.
  bool adopt(const Claims& claims, bool replacing);
  /// For a new `successor` into which all of it, the bytes in `from`, was copied at `to`.
  void hand_over(Holder& successor, AddressRange from, Address to);

  /// While the result lives, nothing that this lets go of is freed. So a pointer that is read from now on can
  /// still be resolved after another thread has replaced it.
  [[nodiscard]] std::shared_ptr<const void> watch();

  /// All that its pointers may lead to, for a copy of the bytes in `from` to `to`. Only a copy of all of it
  /// gets its parts as parts, or each of many small copies would read them all back.
  Claims claims(AddressRange from, Address to);
  /// The same for a copy that is about to be queued, or less if a read-back is the quicker way.
  Claims claims_of_copy(AddressRange from, Address to);

  /// The buffer that the pointer at `slot` leads to: unowned if the address lies in none, null for null.
  std::shared_ptr<const Buffer> resolve(Address slot, Address address, const TypeRef& pointee);

  /// Lets go of what nothing points to, if `forced` or if that is worth a read-back. Says whether it did.
  bool sweep_if(bool forced);

  Device& device;

 protected:
  [[nodiscard]] virtual std::vector<AddressRange> pointer_memory() const = 0;

 private:
  using Parts = std::set<const Allocation*, std::less<>>;
  using Holders = std::vector<std::shared_ptr<Holder>>;

  Holders wholes();
  Holders with_wholes();
  [[nodiscard]] bool covers_all(AddressRange range) const;
  bool take(const Claims& claims, bool replacing, bool as_whole);
  void sweep_if_grown() noexcept;
  /// What the pointers in its own memory lead to, and those in any of `parts` that they reach.
  [[nodiscard]] Holdings trace(const Parts& parts) const;
  /// Returns what it held, to be freed once the lock is released. Does nothing if that would take reading
  /// more than `most` bytes of parts.
  Holdings sweep(std::uint64_t most);

  std::mutex mutex_;
  Holdings held_;
  Parts parts_;                                ///< All are held.
  std::vector<std::weak_ptr<Holder>> wholes_;  ///< Some may have let go of this since.
  std::vector<std::weak_ptr<std::vector<Holdings>>> watches_;
  std::uint64_t kept_weight_ = 0;  ///< How much of the weight is known to be needed.
  int pauses_ = 0;
  bool unaligned_ = false;
  bool stale_ = false;
  bool listed_ = false;
  bool put_off_ =
      false;  ///< Since the last write, a sweep has found its parts too large to be worth reading.
};

}  // namespace cubind
