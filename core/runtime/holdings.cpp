#include "runtime/holdings.h"

#include <algorithm>
#include <ranges>

#include "runtime/buffer.h"

namespace cubind {

template <class Visit>
void Holdings::each_reaching(Address address, const Visit& visit) const {
  // Our own allocations do not overlap, so only the nearest counts. Borrowed ones can.
  bool passed_own = false;
  for (auto entry = std::make_reverse_iterator(allocations_.upper_bound(address));
       entry != allocations_.rend(); ++entry) {
    if (passed_own && address - entry->first >= longest_borrowed_) return;
    const bool borrowed = entry->second->borrowed();
    if ((borrowed || !passed_own) && entry->second->reaches(address)) visit(entry->second);
    passed_own = passed_own || !borrowed || address - entry->first >= longest_borrowed_;
  }
}

auto Holdings::views_at(Address address) const {
  return std::ranges::subrange(views_.lower_bound({address, 0}), views_.upper_bound({address, UINT64_MAX}));
}

bool Holdings::contains(const Allocation& allocation) const {
  const auto [first, end] = allocations_.equal_range(allocation.address);
  return std::any_of(first, end, [&](const auto& entry) { return entry.second.get() == &allocation; });
}

bool Holdings::hold(const std::shared_ptr<Allocation>& allocation) {
  if (contains(*allocation)) return false;
  allocations_.emplace(allocation->address, allocation);
  bytes_ += allocation->size;
  if (allocation->borrowed()) longest_borrowed_ = std::max(longest_borrowed_, allocation->size + 1);
  return true;
}

bool Holdings::add(const Claims& claims, const Holder* self) {
  bool is_new = false;
  const auto hold_other = [&](const std::shared_ptr<Allocation>& allocation) {
    if (allocation.get() != self && hold(allocation)) is_new = true;
  };
  std::ranges::for_each(claims.allocations, hold_other);
  for (const auto& [slot, buffer] : claims.buffers) {
    if (!buffer->allocation) continue;
    hold_other(buffer->allocation);
    is_new = is_new || views_at(buffer->address).empty();
    views_.insert_or_assign({buffer->address, slot}, View{buffer->type, buffer->shape});
  }
  return is_new;
}

std::vector<const Allocation*> Holdings::add_reached(const Holdings& other, ByteView memory, bool unaligned) {
  std::vector<const Allocation*> added;
  // Any word that could be a pointer counts as one, which covers unions and casts.
  for (std::size_t offset = 0; offset + 8 <= memory.size(); offset += unaligned ? 1 : 8) {
    const auto address = load<Address>(memory.data() + offset);
    other.each_reaching(address, [&](const auto& allocation) {
      if (hold(allocation)) added.push_back(allocation.get());
    });
    for (const auto& view : other.views_at(address)) {
      if (!views_.insert(view).second) break;
    }
  }
  return added;
}

void Holdings::claim(Claims& claims, AddressRange from, Address to) const {
  for (const auto& entry : allocations_) claims.allocations.push_back(entry.second);
  for (const auto& [place, view] : views_) {
    const auto [address, slot] = place;
    const Address copied = slot - from.address < from.size ? to + (slot - from.address) : 0;
    if (auto allocation = holding(address, element_count(view.shape) * view.type->size))
      claims.buffers.push_back({copied, make_buffer(std::move(allocation), address, view.type, view.shape)});
  }
}

std::shared_ptr<Allocation> Holdings::holding(Address address, std::uint64_t size) const {
  std::shared_ptr<Allocation> found;
  each_reaching(address, [&](const auto& allocation) {
    if (!found && allocation->reaches(address + size)) found = allocation;
  });
  return found;
}

const Holdings::View* Holdings::view_at(Address slot, Address address, const Type& pointee) const {
  const auto fits = [&](const View& view) { return fits_pointer(*view.type, view.shape, pointee); };
  if (const auto own = views_.find({address, slot}); own != views_.end() && fits(own->second))
    return &own->second;
  // A kernel has moved the pointer. Of the views that start there, the longest hides no data.
  constexpr int kMostCandidates = 64;
  const View* best = nullptr;
  for (const auto& [place, view] : views_at(address) | std::views::take(kMostCandidates)) {
    if (fits(view) && (best == nullptr || element_count(view.shape) > element_count(best->shape)))
      best = &view;
  }
  return best;
}

bool Holdings::is_last_owner_of_any() const {
  return std::ranges::any_of(allocations_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

}  // namespace cubind
