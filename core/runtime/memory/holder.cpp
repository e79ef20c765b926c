#include "runtime/memory/holder.h"

#include <algorithm>

#include "runtime/memory/buffer.h"

namespace cubind {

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

void Holder::add_whole(std::weak_ptr<Holder> whole) {
  const std::scoped_lock lock(mutex_);
  if (wholes_.size() >= prune_wholes_at_) {
    std::erase_if(wholes_, [](const auto& other) { return other.expired(); });
    prune_wholes_at_ = 2 * wholes_.size();
  }
  wholes_.insert(std::move(whole));
}

bool Holder::adopt(const Claims& claims, bool replacing) {
  const Holders above = wholes();
  bool is_new = above.empty() ? take_as_whole(claims, replacing) : take(claims, replacing, false);
  for (const auto& whole : above) is_new = whole->take_as_whole(claims, replacing) || is_new;
  sweep_if_grown();
  for (const auto& whole : above) whole->sweep_if_grown();
  return is_new;
}

bool Holder::take_as_whole(const Claims& claims, bool replacing) {
  const Claims returning = returning_parts(claims);
  if (returning.parts.empty()) return take(claims, replacing, true);
  std::unique_lock lock(mutex_);
  const std::uint64_t unswept = held_.weight() - kept_weight_;
  lock.unlock();
  take(returning, replacing, true);
  // They count as kept. A sweep for their sake would drop the other of two parts that take turns, each time.
  lock.lock();
  kept_weight_ = std::max(kept_weight_, held_.weight() - std::min(unswept, held_.weight()));
  lock.unlock();
  take(claims, replacing, true);
  return true;
}

bool Holder::take(const Claims& claims, bool replacing, bool as_whole) {
  const std::span<const std::shared_ptr<Allocation>> parts(claims.parts.data(),
                                                           as_whole ? claims.parts.size() : 0);
  for (const auto& part : parts) part->add_whole(weak_from_this());
  const std::scoped_lock lock(mutex_);
  // A recorded or copied write may bring more than ends up being pointed to, even into an empty holder.
  if (replacing && (held_.entries() != 0 || !claims.allocations.empty())) mark_stale();
  unaligned_ = unaligned_ || claims.unaligned;
  put_off_ = false;
  const bool is_new = held_.add(claims, this);
  for (const auto& part : parts) {
    if (part.get() != this) parts_.insert(part.get());
  }
  if (!stale_) kept_weight_ = held_.weight();
  return is_new;
}

Claims Holder::returning_parts(const Claims& claims) {
  Claims result;
  if (const std::scoped_lock lock(mutex_); !has_lost_parts_) return result;
  std::vector<std::shared_ptr<Allocation>> waiting;
  std::set<const Allocation*> seen;
  const auto consider = [&](const std::shared_ptr<Allocation>& each) {
    if (each && !each->nested_pointers.empty() && each.get() != this && seen.insert(each.get()).second)
      waiting.push_back(each);
  };
  std::ranges::for_each(claims.allocations, consider);
  for (const Claim& claim : claims.buffers) consider(claim.buffer->allocation);
  std::erase_if(waiting, [&](const auto& each) {
    const std::scoped_lock lock(each->mutex_);
    const bool is_stranger = !each->wholes_.contains(weak_from_this());
    if (is_stranger) seen.erase(each.get());
    return is_stranger;
  });
  // What lies behind a part may have been uploaded while it was away, so all of that comes with it.
  while (!waiting.empty()) {
    const std::shared_ptr<Allocation> part = std::move(waiting.back());
    waiting.pop_back();
    if (const std::scoped_lock lock(mutex_); parts_.contains(part.get())) continue;
    const std::scoped_lock lock(part->mutex_);
    const std::size_t known = result.allocations.size();
    part->held_.claim(result, {0, UINT64_MAX}, 0);
    std::ranges::for_each(std::span(result.allocations).subspan(known), consider);
    result.unaligned = result.unaligned || part->unaligned_;
    result.allocations.push_back(part);
    result.parts.push_back(part);
  }
  return result;
}

void Holder::hand_over(Holder& successor, AddressRange from, Address to) {
  std::unique_lock lock(mutex_);
  const bool stale = stale_;
  lock.unlock();
  successor.adopt(claims(from, to), stale);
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

Claims Holder::claims_again(AddressRange from, Address to) {
  if (covers_all(from)) return claims(from, to);
  Claims result;
  for (const auto& holder : with_wholes()) {
    const std::scoped_lock lock(holder->mutex_);
    holder->held_.claim_within(result, from, to);
  }
  return result;
}

std::uint64_t Holder::version() {
  std::uint64_t total = 0;
  for (const auto& holder : with_wholes()) {
    const std::scoped_lock lock(holder->mutex_);
    total += holder->held_.version();
  }
  return total;
}

bool Holder::is_worth_reading(std::uint64_t size) {
  std::uint64_t entries = 0;
  for (const auto& holder : with_wholes()) {
    const std::scoped_lock lock(holder->mutex_);
    entries += holder->held_.entries();
  }
  // A copy of a few among many pointers would take all the entries, and then read back to drop them.
  return entries * Holdings::kEntryWeight >= kLeastSweptWeight && size <= entries &&
         size < read_back_size(pointer_memory());
}

Claims Holder::claims_of(Words words, AddressRange from, Address to) {
  Claims result;
  Holdings reached;
  words.unaligned = words.unaligned || is_packed();
  for (const auto& holder : with_wholes()) {
    const std::scoped_lock lock(holder->mutex_);
    result.unaligned = result.unaligned || holder->unaligned_;
    words.unaligned = words.unaligned || holder->unaligned_;
    reached.add_reached(holder->held_, words);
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
      if (std::shared_ptr<Allocation> allocation = view->allocation.lock())
        return make_buffer(std::move(allocation), address, view->type, view->shape);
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

}  // namespace cubind
