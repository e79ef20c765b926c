#include "runtime/holder.h"

#include <algorithm>

#include "base/per_thread.h"
#include "runtime/buffer.h"

namespace cubind {
namespace {

// A write reads back once it has added as much as the holder kept, and at least this: the memory that waits
// to be freed stays in proportion, and the read-backs take constant time per write.
constexpr std::uint64_t kLeastSweptWeight = std::uint64_t{64} << 20;

}  // namespace

void Holder::Pause::add(Holder& holder) {
  for (const auto& each : holder.with_wholes()) {
    if (!paused_.insert(each).second) continue;
    const std::scoped_lock lock(each->mutex_);
    ++each->pauses_;
  }
}

Holder::Pause::~Pause() {
  for (const auto& each : paused_) {
    {
      const std::scoped_lock lock(each->mutex_);
      --each->pauses_;
    }
    each->sweep_if_grown();
  }
}

Holder::~Holder() {
  if (held_.entries() == 0) return;
  // A long chain of buffers that own each other is freed by a loop, since recursion would exhaust the stack.
  struct Freeing {
    std::vector<Holdings> waiting;
    bool active = false;
  };
  Freeing& freeing = per_thread<Freeing>();
  freeing.waiting.push_back(std::move(held_));
  if (std::exchange(freeing.active, true)) return;
  while (!freeing.waiting.empty()) {
    const Holdings next = std::move(freeing.waiting.back());
    freeing.waiting.pop_back();
  }
  freeing.active = false;
}

Holder::Holders Holder::wholes() {
  Holders live;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& whole : wholes_) {
      if (auto held = whole.lock()) live.push_back(std::move(held));
    }
  }
  std::erase_if(live, [&](const auto& whole) {
    const std::scoped_lock lock(whole->mutex_);
    return !whole->parts_.contains(this);
  });
  return live;
}

Holder::Holders Holder::with_wholes() {
  Holders all = wholes();
  all.insert(all.begin(), shared_from_this());
  return all;
}

bool Holder::adopt(const Claims& claims, bool replacing) {
  const Holders above = wholes();
  bool is_new = take(claims, replacing, above.empty());
  for (const auto& whole : above) is_new = whole->take(claims, replacing, true) || is_new;
  sweep_if_grown();
  for (const auto& whole : above) whole->sweep_if_grown();
  return is_new;
}

bool Holder::take(const Claims& claims, bool replacing, bool as_whole) {
  const std::span<const std::shared_ptr<Allocation>> parts(claims.parts.data(),
                                                           as_whole ? claims.parts.size() : 0);
  for (const auto& part : parts) {
    const std::weak_ptr<Holder> self = weak_from_this();
    const std::scoped_lock lock(part->mutex_);
    std::erase_if(part->wholes_, [&](const auto& other) {
      return other.expired() || (!other.owner_before(self) && !self.owner_before(other));
    });
    part->wholes_.push_back(self);
  }
  const std::scoped_lock lock(mutex_);
  // A recorded or copied write may bring more than ends up being pointed to, even into an empty holder.
  stale_ = stale_ || (replacing && (held_.entries() != 0 || !claims.allocations.empty()));
  unaligned_ = unaligned_ || claims.unaligned;
  put_off_ = false;
  const bool is_new = held_.add(claims, this);
  for (const auto& part : parts) {
    if (part.get() != this) parts_.insert(part.get());
  }
  if (!stale_) kept_weight_ = held_.weight();
  if (stale_ && !std::exchange(listed_, true)) device.sweep_later(weak_from_this());
  return is_new;
}

void Holder::hand_over(Holder& successor, AddressRange from, Address to) {
  std::unique_lock lock(mutex_);
  const bool stale = stale_;
  lock.unlock();
  successor.adopt(claims(from, to), stale);
}

std::shared_ptr<const void> Holder::watch() {
  const auto kept = std::make_shared<std::vector<Holdings>>();
  const std::scoped_lock lock(mutex_);
  std::erase_if(watches_, [](const auto& other) { return other.expired(); });
  watches_.push_back(kept);
  return kept;
}

bool Holder::covers_all(AddressRange range) const {
  return std::ranges::all_of(pointer_memory(), [&](const AddressRange& own) {
    return range.address <= own.address && own.address + own.size <= range.address + range.size;
  });
}

Claims Holder::claims(AddressRange from, Address to) {
  Claims result;
  for (const auto& holder : with_wholes()) {
    const std::scoped_lock lock(holder->mutex_);
    result.unaligned = result.unaligned || holder->unaligned_;
    holder->held_.claim(result, from, to);
    if (holder.get() != this || !covers_all(from)) continue;
    for (const auto& allocation : result.allocations) {
      if (parts_.contains(allocation.get())) result.parts.push_back(allocation);
    }
  }
  return result;
}

Claims Holder::claims_of_copy(AddressRange from, Address to) {
  const Holders holders = with_wholes();
  std::uint64_t entries = 0;
  for (const auto& holder : holders) {
    const std::scoped_lock lock(holder->mutex_);
    entries += holder->held_.entries();
  }
  // A copy of a few among many pointers would take all the entries, and then read back to drop them.
  if (entries * Holdings::kEntryWeight < kLeastSweptWeight || from.size == 0 || from.size > entries ||
      covers_all(from))
    return claims(from, to);
  const Bytes memory = read_back(device.backend(), {&from, 1});
  Claims result;
  Holdings reached;
  for (const auto& holder : holders) {
    const std::scoped_lock lock(holder->mutex_);
    result.unaligned = result.unaligned || holder->unaligned_;
    reached.add_reached(holder->held_, memory, holder->unaligned_ || from.address % 8 != 0);
  }
  reached.claim(result, from, to);
  return result;
}

std::shared_ptr<const Buffer> Holder::resolve(Address slot, Address address, const TypeRef& pointee) {
  if (address == 0) return nullptr;
  // It is let go of after any lock, since it may by then be the last owner.
  const std::shared_ptr<Allocation> own = device.find_allocation(address);
  std::shared_ptr<Allocation> held;
  const auto as_bound_in = [&](Holder& holder) -> BufferRef {
    const std::scoped_lock lock(holder.mutex_);
    if (const Holdings::View* view = holder.held_.view_at(slot, address, *pointee)) {
      const std::uint64_t size = element_count(view->shape) * view->type->size;
      std::shared_ptr<Allocation> allocation = holder.held_.holding(address, size);
      if (!allocation && own && own->reaches(address + size)) allocation = own;
      if (allocation) return make_buffer(std::move(allocation), address, view->type, view->shape);
    }
    if (!held) held = holder.held_.holding(address, 1);
    if (!held && !own) held = holder.held_.holding(address, 0);
    return nullptr;
  };
  if (BufferRef buffer = as_bound_in(*this)) return buffer;
  if (own.get() != this) {
    for (const auto& whole : wholes()) {
      if (BufferRef buffer = as_bound_in(*whole)) return buffer;
    }
  }
  return held || own ? buffer_from(held ? held : own, address, pointee)
                     : make_unowned(device, address, pointee);
}

void Holder::sweep_if_grown() noexcept try {
  Holdings dropped;
  const std::scoped_lock lock(mutex_);
  const std::uint64_t added = held_.weight() - kept_weight_;
  if (pauses_ == 0 && added >= std::max(kLeastSweptWeight, kept_weight_) &&
      added >= read_back_size(pointer_memory()))
    dropped = sweep(UINT64_MAX);
} catch (...) {  // NOLINT(bugprone-empty-catch): the write has landed, and a later one sweeps again.
}

bool Holder::sweep_if(bool forced) {
  Holdings dropped;
  const std::scoped_lock lock(mutex_);
  if (stale_ && pauses_ == 0) {
    const std::uint64_t allowance = held_.weight() - kept_weight_ + Holdings::kEntryWeight;
    const bool cheap = !put_off_ && read_back_size(pointer_memory()) + held_.entries() * 32 <= allowance;
    if (forced || (cheap && held_.is_last_owner_of_any())) dropped = sweep(forced ? UINT64_MAX : allowance);
  }
  listed_ = stale_;
  return !stale_;
}

Holdings Holder::trace(const Parts& parts) const {
  using Extent = std::pair<std::size_t, std::size_t>;
  std::vector<AddressRange> ranges = pointer_memory();
  std::size_t size = read_back_size(ranges);
  std::vector<Extent> waiting{{0, size}};
  std::map<const Allocation*, Extent> extents;
  for (const Allocation* part : parts) {
    ranges.insert(ranges.end(), part->nested_pointers.begin(), part->nested_pointers.end());
    const std::size_t length = read_back_size(part->nested_pointers);
    extents[part] = {size, length};
    size += length;
  }
  const Bytes memory = read_back(device.backend(), ranges);
  Holdings reached;
  while (!waiting.empty()) {
    const ByteView words = ByteView(memory).subspan(waiting.back().first, waiting.back().second);
    waiting.pop_back();
    for (const Allocation* added : reached.add_reached(held_, words, unaligned_)) {
      if (const auto part = extents.find(added); part != extents.end()) waiting.push_back(part->second);
    }
  }
  return reached;
}

Holdings Holder::sweep(std::uint64_t most) {
  Holdings reached = trace({});
  const auto is_reached = [&](const Allocation* part) { return reached.contains(*part); };
  if (reached.entries() < held_.entries() && std::ranges::any_of(parts_, is_reached)) {
    std::uint64_t size = 0;
    for (const Allocation* part : parts_) size += read_back_size(part->nested_pointers);
    put_off_ = size > most;
    if (put_off_) return {};
    reached = trace(parts_);
  }
  for (const auto& watch : watches_) {
    if (const auto watched = watch.lock()) watched->push_back(held_);
  }
  std::erase_if(parts_, std::not_fn(is_reached));
  kept_weight_ = reached.weight();
  stale_ = false;
  return std::exchange(held_, std::move(reached));
}

}  // namespace cubind
