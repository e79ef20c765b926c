#include "runtime/memory/holdings.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "runtime/memory/buffer.h"

namespace cubind {
namespace {

int bits_of(std::uint64_t size) { return 64 - std::countl_zero(size); }

/// Visits every word that could be a pointer, which covers unions and casts, with its slot or 0.
template <class Visit>
void each_word(const Words& words, const Visit& visit) {
  const std::byte* bytes = words.bytes.data();
  for (const auto& [start, size] : words.ranges) {
    for (std::uint64_t offset = 0; offset + 8 <= size; offset += words.unaligned ? 1 : 8) {
      if (const auto word = load<Address>(bytes + offset)) visit(word, start != 0 ? start + offset : 0);
    }
    bytes += round_up(size, 8);
  }
}

}  // namespace

Holdings::Key Holdings::key_of(const Allocation& allocation) {
  return {allocation.borrowed() ? bits_of(allocation.size) + 1 : 0, allocation.address, allocation.size,
          allocation.has_owner, allocation.loan};
}

template <class Visit>
void Holdings::each_reaching(Address address, const Visit& visit) const {
  for (auto first = allocations_.begin(); first != allocations_.end();) {
    const int scale = first->first.scale;
    for (auto after = allocations_.upper_bound({scale, address, UINT64_MAX}); after != first;) {
      const auto& [key, allocation] = *std::prev(after);
      if (allocation->reaches(address)) visit(allocation);
      // Our own allocations do not overlap, so only the nearest counts.
      if (bits_of(address - key.address) >= scale) break;
      after = allocations_.lower_bound({scale, key.address, key.size, key.has_owner});
    }
    if (scale == allocations_.rbegin()->first.scale) return;
    first = allocations_.lower_bound({scale + 1});
  }
}

auto Holdings::candidates_at(Address address) const {
  constexpr int kMostCandidates = 64;
  const auto first = views_.lower_bound({address, 0});
  auto last = first;
  for (int i = 0; i < kMostCandidates && last != views_.end() && last->first.first == address; ++i) ++last;
  return std::ranges::subrange(first, last);
}

bool Holdings::contains(const Allocation& allocation) const {
  return allocations_.contains(key_of(allocation));
}

bool Holdings::holds_its_like(const Allocation& allocation) const {
  Key key = key_of(allocation);
  key.loan = 0;
  const auto found = allocations_.lower_bound(key);
  key.loan = UINT64_MAX;
  return found != allocations_.end() && found->first <= key;
}

bool Holdings::hold(const std::shared_ptr<Allocation>& allocation) {
  if (!allocations_.try_emplace(key_of(*allocation), allocation).second) return false;
  bytes_ += allocation->size;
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
    const auto first = views_.lower_bound({buffer->address, 0});
    is_new = is_new || first == views_.end() || first->first.first != buffer->address;
    View& view = views_[{buffer->address, slot}];
    if (slot == 0 && (view.type != buffer->type || view.shape != buffer->shape)) ++version_;
    view = {buffer->allocation, buffer->type, buffer->shape};
    by_slot_.emplace(slot, buffer->address);
  }
  if (is_new) ++version_;
  return is_new;
}

std::vector<const Allocation*> Holdings::add_reached(const Holdings& other, const Words& words) {
  std::vector<const Allocation*> added;
  const auto keep = [&](const std::shared_ptr<Allocation>& allocation) {
    if (hold(allocation)) added.push_back(allocation.get());
  };
  const auto keep_view = [&](const Views::value_type& entry) {
    views_.insert(entry);
    by_slot_.emplace(entry.first.second, entry.first.first);
    const std::shared_ptr<Allocation> allocation = entry.second.allocation.lock();
    if (allocation && other.contains(*allocation)) keep(allocation);
  };
  std::set<Address> moved;
  each_word(words, [&](Address address, Address slot) {
    if (const auto bound = other.views_.find({address, slot}); slot != 0 && bound != other.views_.end()) {
      keep_view(*bound);
    } else if (!moved.contains(address)) {
      const auto candidates = other.candidates_at(address);
      if (!candidates.empty()) moved.insert(address);
      std::ranges::for_each(candidates, keep_view);
    }
    // One loan does for its like, so an array that is bound again and again does not pile up.
    other.each_reaching(address, [&](const auto& allocation) {
      if (!holds_its_like(*allocation)) keep(allocation);
    });
  });
  return added;
}

void Holdings::claim_view(Claims& claims, const Views::value_type& entry, Address slot) const {
  const auto& [place, view] = entry;
  if (std::shared_ptr<Allocation> allocation = view.allocation.lock(); allocation && contains(*allocation))
    claims.buffers.push_back({slot, make_buffer(std::move(allocation), place.first, view.type, view.shape)});
}

void Holdings::claim(Claims& claims, AddressRange from, Address to) const {
  for (const auto& entry : allocations_) claims.allocations.push_back(entry.second);
  for (const auto& entry : views_) {
    const std::uint64_t offset = entry.first.second - from.address;
    claim_view(claims, entry, offset < from.size ? to + offset : 0);
  }
}

void Holdings::claim_within(Claims& claims, AddressRange from, Address to) const {
  for (const auto& [slot, address] : std::ranges::subrange(
           by_slot_.lower_bound({from.address, 0}), by_slot_.lower_bound({from.address + from.size, 0})))
    claim_view(claims, *views_.find({address, slot}), to + (slot - from.address));
}

std::shared_ptr<Allocation> Holdings::holding(Address address, std::uint64_t size) const {
  std::shared_ptr<Allocation> found;
  each_reaching(address, [&](const auto& allocation) {
    if (!allocation->reaches(address + size)) return;
    if (!found || std::pair(allocation->address, allocation->size) > std::pair(found->address, found->size))
      found = allocation;
  });
  return found;
}

const Holdings::View* Holdings::view_at(Address slot, Address address, const Type& pointee) const {
  const auto fits = [&](const View& view) { return fits_pointer(*view.type, view.shape, pointee); };
  if (const auto own = views_.find({address, slot}); own != views_.end() && fits(own->second))
    return &own->second;
  // A kernel has moved the pointer. Of the views that start there, the longest hides no data.
  const View* best = nullptr;
  for (const auto& [place, view] : candidates_at(address)) {
    if (fits(view) && (best == nullptr || element_count(view.shape) > element_count(best->shape)))
      best = &view;
  }
  return best;
}

bool Holdings::is_last_owner_of_any() const {
  return std::ranges::any_of(allocations_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

Holdings Holdings::without(const Holdings& other) const {
  Holdings rest;
  for (const auto& [key, allocation] : allocations_) {
    if (!other.allocations_.contains(key)) rest.hold(allocation);
  }
  return rest;
}

bool Holdings::shares_any_with(const Holdings& other) const {
  return std::ranges::any_of(allocations_,
                             [&](const auto& entry) { return other.allocations_.contains(entry.first); });
}

}  // namespace cubind
