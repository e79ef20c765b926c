#pragma once

#include <mutex>
#include <set>

#include "runtime/memory/holdings.h"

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
///
/// holder.cpp has what takes buffers, and holder_sweep.cpp what lets go of them.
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

  /// While it lives, nothing that the holders that it was given let go of is freed. So a pointer that is read
  /// from now on can still be resolved after another thread has replaced it.
  class Watch {
   public:
    void add(Holder& holder);
    /// For where a read starts: a whole may be the only owner of what its part points to.
    void add_with_wholes(Holder& holder);

   private:
    std::map<std::weak_ptr<Holder>, std::shared_ptr<std::vector<Holdings>>, std::owner_less<>> kept_;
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

  /// All that its pointers may lead to, for a copy of the bytes in `from` to `to`. Only a copy of all of it
  /// gets its parts as parts, or each of many small copies would read them all back.
  Claims claims(AddressRange from, Address to);
  /// The same for a holder that has had its claims, with no change in `version` since.
  Claims claims_again(AddressRange from, Address to);
  /// Changes whenever `claims` would bring what `claims_again` does not, unless a sweep came between.
  std::uint64_t version();
  /// Whether a copy of `size` of its bytes is quicker to read back than to give all its claims.
  bool is_worth_reading(std::uint64_t size);
  /// What some of its memory leads to.
  Claims claims_of(Words words, AddressRange from, Address to);

  /// The buffer that the pointer at `slot` leads to: unowned if the address lies in none, null for null.
  std::shared_ptr<const Buffer> resolve(Address slot, Address address, const TypeRef& pointee);

  /// Lets go of what nothing points to, if `forced` or if that is worth a read-back. Says whether it did.
  bool sweep_if(bool forced);

  Device& device;

 protected:
  [[nodiscard]] virtual std::vector<AddressRange> pointer_memory() const = 0;
  /// Whether its types have a pointer at an address that 8 does not divide, where a kernel could put one.
  [[nodiscard]] virtual bool is_packed() const = 0;

 private:
  // A write reads back once it has added as much as the holder kept, and at least this: the memory that waits
  // to be freed stays in proportion, and the read-backs take constant time per write.
  static constexpr std::uint64_t kLeastSweptWeight = std::uint64_t{64} << 20;

  using Parts = std::set<Allocation*, std::less<>>;
  using Holders = std::vector<std::shared_ptr<Holder>>;

  /// What a sweep leaves to be done once the lock is released.
  struct Swept {
    Holdings dropped;
    Holders parts;

    /// Has the parts that hold any of the dropped swept too: a kernel has moved those pointers out of them.
    void tell_parts() const;
  };

  Holders wholes();
  Holders with_wholes();
  [[nodiscard]] bool covers_all(AddressRange range) const;
  void add_whole(std::weak_ptr<Holder> whole);
  bool take(const Claims& claims, bool replacing, bool as_whole);
  bool take_as_whole(const Claims& claims, bool replacing);
  /// The parts that it has let go of and that `claims` bring back, with all that they hold.
  Claims returning_parts(const Claims& claims);
  void mark_stale();
  void sweep_if_grown() noexcept;
  /// What the pointers in its own memory lead to, and those in any of `parts` that they reach.
  [[nodiscard]] Holdings trace(const Parts& parts) const;
  /// Does nothing if it would take reading more than `most` bytes of parts.
  Swept sweep(std::uint64_t most);

  std::mutex mutex_;
  Holdings held_;
  Parts parts_;                                                ///< All are held.
  std::set<std::weak_ptr<Holder>, std::owner_less<>> wholes_;  ///< Some may have let go of this since.
  std::size_t prune_wholes_at_ = 0;
  std::vector<std::weak_ptr<std::vector<Holdings>>> watches_;
  std::uint64_t kept_weight_ = 0;  ///< How much of the weight is known to be needed.
  int pauses_ = 0;
  bool unaligned_ = false;
  bool stale_ = false;
  bool listed_ = false;  ///< Among those that the next sweep of its device looks at.
  bool has_lost_parts_ = false;
  /// Since the last write, a sweep has found its parts too large to be worth reading.
  bool put_off_ = false;
};

}  // namespace cubind
