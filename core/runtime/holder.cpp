#include "runtime/holder.h"

#include <algorithm>
#include <unordered_set>

#include "base/per_thread.h"
#include "runtime/buffer.h"

namespace cubind {
namespace {

// A write reads back once it has added as much as the holder kept, and at least this: the memory that waits
// to be freed stays in proportion, and the read-backs take constant time per write.
constexpr std::uint64_t kLeastSweptWeight = std::uint64_t{64} << 20;
constexpr std::uint64_t kEntryWeight = std::uint64_t{256} << 10;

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

void Holder::adopt(const Claims& claims, bool replacing) {
  Allocations dropped;
  const std::scoped_lock lock(mutex_);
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
  if (added_weight_ < std::max(kLeastSweptWeight, kept_weight_) || added_weight_ < memory_size()) return;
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

Claims Holder::claims(AddressRange from, Address to) {
  const std::scoped_lock lock(mutex_);
  Claims result{.unaligned = unaligned_};
  for (const auto& entry : held_) result.allocations.push_back(entry.second);
  for (const auto& [place, view] : views_) {
    const auto [address, slot] = place;
    const Address copied = slot - from.address < from.size ? to + (slot - from.address) : 0;
    if (auto allocation = held_at(address, element_count(view.shape) * view.type->size)) {
      result.buffers.push_back({copied, make_buffer(std::move(allocation), address, view.type, view.shape)});
    }
  }
  return result;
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
    const bool cheap = memory_size() + held_.size() * 64 <= added_weight_ + kEntryWeight;
    if (!forced && !(cheap && std::ranges::any_of(held_, last_owner))) return false;
    dropped = sweep();
  }
  listed_ = false;
  return true;
}

std::uint64_t Holder::memory_size() const {
  std::uint64_t size = 0;
  for (const AddressRange& range : pointer_memory()) size += round_up(range.size, 8);
  return size;
}

Bytes Holder::read_back() {
  Backend& backend = device.backend();
  const std::vector<AddressRange> ranges = pointer_memory();
  Bytes memory(memory_size());
  // One replay gathers the ranges in one step: between two copies, another thread's kernel could swap two
  // pointers, and one of them would be seen in neither place.
  const Address gathered = ranges.size() > 1 ? backend.allocate(memory.size(), nullptr) : 0;
  const std::unique_ptr<Backend, std::function<void(Backend*)>> freed(
      gathered != 0 ? &backend : nullptr, [gathered](Backend* owner) { owner->free(gathered); });
  std::vector<Command> copies;
  std::uint64_t offset = 0;
  for (const auto& [address, size] : ranges) {
    if (gathered != 0) {
      copies.emplace_back(Copy{gathered + offset, address, size});
    } else if (size != 0) {
      backend.download({memory.data() + offset, size}, address, nullptr);
    }
    offset += round_up(size, 8);
  }
  if (gathered != 0) {
    const std::unique_ptr<Replay> gather = backend.prepare(copies);
    backend.fill({gathered, 0, 1, memory.size()}, nullptr);
    gather->run(nullptr);
    backend.download(memory, gathered, nullptr);
  }
  return memory;
}

Holder::Allocations Holder::sweep() {
  const Bytes memory = read_back();
  Allocations kept;
  std::unordered_set<const Allocation*> seen;
  Views kept_views;
  // Any word that could be a pointer counts as one, which covers unions and casts.
  for (std::size_t offset = 0; offset + 8 <= memory.size(); offset += unaligned_ ? 1 : 8) {
    const auto address = load<Address>(memory.data() + offset);
    each_reaching(address, [&](const auto& entry) {
      if (seen.insert(entry.second.get()).second) kept.insert(entry);
    });
    for (auto view = views_.lower_bound({address, 0});
         view != views_.end() && view->first.first == address;) {
      kept_views.insert(views_.extract(view++));
    }
  }
  for (const auto& watch : watches_) {
    if (const auto watched = watch.lock()) watched->insert(held_.begin(), held_.end());
  }
  kept.swap(held_);
  views_ = std::move(kept_views);
  kept_weight_ = views_.size() * kEntryWeight;
  for (const auto& entry : held_) kept_weight_ += entry.second->size + kEntryWeight;
  added_weight_ = 0;
  stale_ = false;
  return kept;
}

}  // namespace cubind
