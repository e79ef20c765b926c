#include "runtime/holder.h"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "base/per_thread.h"
#include "runtime/buffer.h"

namespace cubind {
namespace {

// A write reads back once it has added as much as the holder kept, and at least this: the memory that waits
// to be freed stays in proportion, and the read-backs take constant time per write.
constexpr std::uint64_t kLeastSweptWeight = std::uint64_t{64} << 20;
constexpr std::uint64_t kEntryWeight = std::uint64_t{256} << 10;

bool is_part(const Allocation& allocation) { return !allocation.nested_pointers.empty(); }

}  // namespace

Holder::~Holder() {
  if (held_.empty()) return;
  // A long chain of buffers that own each other is freed by a loop, since recursion would exhaust the stack.
  struct Freeing {
    std::vector<Allocations> waiting;
    bool active = false;
  };
  Freeing& freeing = per_thread<Freeing>();
  freeing.waiting.push_back(std::move(held_));
  if (std::exchange(freeing.active, true)) return;
  while (!freeing.waiting.empty()) {
    const Allocations next = std::move(freeing.waiting.back());
    freeing.waiting.pop_back();
  }
  freeing.active = false;
}

void Holder::hold(const std::shared_ptr<Allocation>& allocation) {
  const auto [first, end] = held_.equal_range(allocation->address);
  if (allocation.get() == this ||
      std::any_of(first, end, [&](const auto& entry) { return entry.second == allocation; }))
    return;
  held_.emplace(allocation->address, allocation);
  added_weight_ += allocation->size + kEntryWeight;
  if (allocation->borrowed()) longest_borrowed_ = std::max(longest_borrowed_, allocation->size + 1);
}

template <class Visit>
void Holder::each_reaching(Address address, const Visit& visit) const {
  // Our own allocations do not overlap, so only the nearest counts. Borrowed ones can.
  bool passed_own = false;
  for (auto entry = std::make_reverse_iterator(held_.upper_bound(address)); entry != held_.rend(); ++entry) {
    if (passed_own && address - entry->first >= longest_borrowed_) return;
    const bool borrowed = entry->second->borrowed();
    if ((borrowed || !passed_own) && entry->second->reaches(address)) visit(*entry);
    passed_own = passed_own || !borrowed || address - entry->first >= longest_borrowed_;
  }
}

/// The held allocation that has all of a range.
std::shared_ptr<Allocation> Holder::held_at(Address address, std::uint64_t size) const {
  std::shared_ptr<Allocation> found;
  each_reaching(address, [&](const auto& entry) {
    if (!found && entry.second->reaches(address + size)) found = entry.second;
  });
  return found;
}

void Holder::add_whole(const std::weak_ptr<Holder>& whole) {
  const std::scoped_lock lock(mutex_);
  if (wholes_.insert(whole).second && std::has_single_bit(wholes_.size()))
    std::erase_if(wholes_, [](const auto& other) { return other.expired(); });
}

std::vector<std::shared_ptr<Holder>> Holder::wholes() {
  std::vector<std::shared_ptr<Holder>> live;
  const std::scoped_lock lock(mutex_);
  for (const auto& whole : wholes_) {
    if (auto held = whole.lock()) live.push_back(std::move(held));
  }
  return live;
}

void Holder::adopt(const Claims& claims, bool replacing) {
  for (const auto& allocation : claims.allocations) {
    if (is_part(*allocation) && allocation.get() != this) allocation->add_whole(weak_from_this());
  }
  take(claims, replacing);
  // A kernel may move the new pointers there, and they also own what those replace.
  for (const auto& whole : wholes()) whole->take(claims, replacing);
}

void Holder::take(const Claims& claims, bool replacing) {
  Allocations dropped;
  const std::scoped_lock lock(mutex_);
  put_off_ = false;
  // A recorded or copied write may bring more than ends up being pointed to, even into an empty holder.
  stale_ = stale_ || (replacing && (!held_.empty() || !claims.allocations.empty()));
  unaligned_ = unaligned_ || claims.unaligned;
  for (const auto& allocation : claims.allocations) hold(allocation);
  for (const auto& [slot, buffer] : claims.buffers) {
    if (!buffer->allocation) continue;
    hold(buffer->allocation);
    if (views_.insert_or_assign({buffer->address, slot}, View{buffer->type, buffer->shape}).second)
      added_weight_ += kEntryWeight;
  }
  if (!stale_) kept_weight_ += std::exchange(added_weight_, 0);
  if (stale_ && !std::exchange(listed_, true)) device.sweep_later(weak_from_this());
  if (added_weight_ < std::max(kLeastSweptWeight, kept_weight_) ||
      added_weight_ < read_back_size(pointer_memory()))
    return;
  try {
    dropped = sweep();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The write has landed, and a later one sweeps again.
  }
}

std::shared_ptr<const void> Holder::watch() {
  const auto kept = std::make_shared<Allocations>();
  const std::scoped_lock lock(mutex_);
  std::erase_if(watches_, [](const auto& other) { return other.expired(); });
  watches_.push_back(kept);
  return kept;
}

void Holder::claim_view(Claims& claims, const Views::value_type& view, AddressRange from, Address to) const {
  const auto [address, slot] = view.first;
  const auto& [type, shape] = view.second;
  const Address copied = slot - from.address < from.size ? to + (slot - from.address) : 0;
  if (auto allocation = held_at(address, element_count(shape) * type->size))
    claims.buffers.push_back({copied, make_buffer(std::move(allocation), address, type, shape)});
}

void Holder::claim_all(Claims& claims, AddressRange from, Address to) {
  const std::scoped_lock lock(mutex_);
  claims.unaligned = claims.unaligned || unaligned_;
  for (const auto& entry : held_) claims.allocations.push_back(entry.second);
  for (const auto& view : views_) claim_view(claims, view, from, to);
}

Claims Holder::claims(AddressRange from, Address to) {
  Claims result;
  claim_all(result, from, to);
  for (const auto& whole : wholes()) whole->claim_all(result, from, to);
  return result;
}

Claims Holder::views_in(AddressRange from, Address to) {
  const std::scoped_lock lock(mutex_);
  Claims result;
  for (const auto& view : views_) {
    if (view.first.second - from.address < from.size) claim_view(result, view, from, to);
  }
  return result;
}

Claims Holder::claims_of_copy(AddressRange from, Address to) {
  std::unique_lock lock(mutex_);
  const std::uint64_t entries = held_.size() + views_.size();
  // A copy of a few among many pointers would take all the entries, and then read back to drop them.
  if (entries * kEntryWeight < kLeastSweptWeight || from.size == 0 || from.size > entries ||
      !wholes_.empty()) {
    lock.unlock();
    return claims(from, to);
  }
  Bytes memory(from.size);
  device.backend().download(memory, from.address, nullptr);
  Claims result{.unaligned = unaligned_};
  const std::size_t step = unaligned_ || from.address % 8 != 0 ? 1 : 8;
  std::unordered_set<Address> moved;
  for (std::size_t offset = 0; offset + 8 <= memory.size(); offset += step) {
    const auto address = load<Address>(memory.data() + offset);
    each_reaching(address, [&](const auto& entry) { result.allocations.push_back(entry.second); });
    if (const auto own = views_.find({address, from.address + offset}); own != views_.end()) {
      claim_view(result, *own, from, to);
    } else if (moved.insert(address).second) {
      for (auto view = views_.lower_bound({address, 0});
           view != views_.end() && view->first.first == address;)
        claim_view(result, *view++, {}, 0);
    }
  }
  lock.unlock();
  // A part's own pointers can lead to anything that is held here.
  const bool has_parts =
      std::ranges::any_of(result.allocations, [](const auto& each) { return is_part(*each); });
  return has_parts ? claims(from, to) : result;
}

const Holder::View* Holder::view_at(Address slot, Address address, const Type& pointee) const {
  const auto fits = [&](const View& view) { return fits_pointer(*view.type, view.shape, pointee); };
  if (const auto own = views_.find({address, slot}); own != views_.end() && fits(own->second))
    return &own->second;
  // A kernel has moved the pointer. Of the views that start there, the longest hides no data.
  constexpr int kMostCandidates = 64;
  const View* best = nullptr;
  auto entry = views_.lower_bound({address, 0});
  for (int i = 0; i < kMostCandidates && entry != views_.end() && entry->first.first == address;
       ++i, ++entry) {
    const View& view = entry->second;
    if (fits(view) && (best == nullptr || element_count(view.shape) > element_count(best->shape)))
      best = &view;
  }
  return best;
}

std::shared_ptr<const Buffer> Holder::resolve(Address slot, Address address, const TypeRef& pointee) {
  if (address == 0) return nullptr;
  // It is let go of after the lock, since it may by then be the last owner.
  const std::shared_ptr<Allocation> own = device.find_allocation(address);
  const std::scoped_lock lock(mutex_);
  const View* best = view_at(slot, address, *pointee);
  const std::uint64_t size = best != nullptr ? element_count(best->shape) * best->type->size : 1;
  std::shared_ptr<Allocation> allocation = held_at(address, size);
  if (!allocation && own && own->reaches(address + size)) allocation = own;
  if (allocation && best != nullptr) return make_buffer(allocation, address, best->type, best->shape);
  if (!allocation) allocation = own ? own : held_at(address, 0);
  return allocation ? buffer_from(allocation, address, pointee) : make_unowned(device, address, pointee);
}

bool Holder::sweep_if(bool forced) {
  Allocations dropped;
  const std::scoped_lock lock(mutex_);
  if (stale_) {
    const auto last_owner = [](const auto& entry) { return entry.second.use_count() == 1; };
    const std::uint64_t allowance = added_weight_ + kEntryWeight;
    const bool cheap = !put_off_ && read_back_size(pointer_memory()) + held_.size() * 64 <= allowance;
    if (!forced && !(cheap && std::ranges::any_of(held_, last_owner))) return false;
    dropped = forced ? sweep() : sweep(allowance);
    if (stale_) return false;
  }
  listed_ = false;
  return true;
}

Holder::Reached Holder::trace(std::span<const Allocation* const> parts) const {
  using Extent = std::pair<std::size_t, std::size_t>;
  std::vector<AddressRange> ranges = pointer_memory();
  std::size_t size = read_back_size(ranges);
  std::vector<Extent> waiting{{0, size}};
  std::unordered_map<const Allocation*, Extent> extents;
  for (const Allocation* part : parts) {
    ranges.insert(ranges.end(), part->nested_pointers.begin(), part->nested_pointers.end());
    const std::size_t start = std::exchange(size, size + read_back_size(part->nested_pointers));
    extents[part] = {start, size};
  }
  const Bytes memory = read_back(device.backend(), ranges);
  Reached reached;
  std::unordered_set<const Allocation*> seen;
  while (!waiting.empty()) {
    const auto [start, end] = waiting.back();
    waiting.pop_back();
    // Any word that could be a pointer counts as one, which covers unions and casts.
    for (std::size_t offset = start; offset + 8 <= end; offset += unaligned_ ? 1 : 8) {
      const auto address = load<Address>(memory.data() + offset);
      each_reaching(address, [&](const auto& entry) {
        if (!seen.insert(entry.second.get()).second) return;
        reached.allocations.insert(entry);
        if (const auto part = extents.find(entry.second.get()); part != extents.end())
          waiting.push_back(part->second);
      });
      for (auto view = views_.lower_bound({address, 0});
           view != views_.end() && view->first.first == address;) {
        if (!reached.views.insert(*view++).second) break;
      }
    }
  }
  return reached;
}

Holder::Allocations Holder::sweep(std::uint64_t most) {
  Reached reached = trace({});
  const auto entry_is_part = [](const auto& entry) { return is_part(*entry.second); };
  const bool loses_some = reached.allocations.size() < held_.size() || reached.views.size() < views_.size();
  if (loses_some && std::ranges::any_of(reached.allocations, entry_is_part)) {
    std::vector<const Allocation*> parts;
    std::uint64_t size = 0;
    for (const auto& entry : held_) {
      if (entry_is_part(entry)) parts.push_back(entry.second.get());
      size += read_back_size(entry.second->nested_pointers);
    }
    put_off_ = size > most;
    if (put_off_) return {};
    reached = trace(parts);
  }
  for (const auto& watch : watches_) {
    if (const auto watched = watch.lock()) watched->insert(held_.begin(), held_.end());
  }
  reached.allocations.swap(held_);
  views_ = std::move(reached.views);
  kept_weight_ = views_.size() * kEntryWeight;
  for (const auto& entry : held_) kept_weight_ += entry.second->size + kEntryWeight;
  added_weight_ = 0;
  stale_ = false;
  return std::move(reached.allocations);
}

}  // namespace cubind
