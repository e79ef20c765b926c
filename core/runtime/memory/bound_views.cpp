#include "runtime/memory/bound_views.h"

#include "runtime/memory/buffer.h"

namespace cubind {

void BoundViews::clear_slots(AddressRange range) {
  slots_.erase(slots_.lower_bound(range.address), slots_.lower_bound(range.end()));
}

std::size_t BoundViews::note(const PointerWrite& write) {
  // The source's entries are set aside first, since a copy may overlap its source.
  std::vector<std::pair<Address, Slot>> copied;
  if (const Address from = write.copied_from; from != 0)
    copied.assign(slots_.lower_bound(from), slots_.lower_bound(from + write.to.size));
  if (!write.has_gaps) clear_slots(write.to);
  for (const auto& [slot, entry] : copied) slots_[slot - write.copied_from + write.to.address] = entry;

  const std::size_t before = views_.size();
  for (const auto& [slot, buffer] : write.pointers) {
    Allocation* allocation = buffer->allocation.get();
    if (allocation == nullptr) continue;
    Key key{allocation->serial, buffer->address, buffer->size(), buffer->type->id, buffer->shape};
    auto entry = views_.lower_bound(key);
    if (entry == views_.end() || entry->first != key) {
      entry = views_.emplace_hint(
          entry, std::move(key),
          std::make_shared<View>(View{allocation, buffer->address, buffer->type, buffer->shape}));
    }
    if (slot != 0) slots_[slot].view = entry->second;
  }
  return views_.size() - before;
}

void BoundViews::forget(const Allocation& allocation) {
  views_.erase(views_.lower_bound({allocation.serial, 0, 0, 0, {}}),
               views_.lower_bound({allocation.serial + 1, 0, 0, 0, {}}));
  // Another wrapper of a foreign array may still lead to its slots.
  if (!allocation.borrowed() || allocation.terms.is_global)
    clear_slots({allocation.address, allocation.size});
}

const BoundViews::View* BoundViews::given(Address slot, Address address, bool keep) {
  const auto entry = slots_.find(slot);
  const std::shared_ptr<View> view = entry == slots_.end() ? nullptr : entry->second.view.lock();
  if (!view || view->address != address) return nullptr;
  if (keep) entry->second.needed = view->needed = true;
  return view.get();
}

const BoundViews::View* BoundViews::longest(const Allocation& allocation, Address address, bool keep) {
  const auto after = views_.lower_bound({allocation.serial, address + 1, 0, 0, {}});
  View* view = after == views_.begin() ? nullptr : std::prev(after)->second.get();
  if (view == nullptr || view->allocation != &allocation || view->address != address) return nullptr;
  if (keep) view->needed = true;
  return view;
}

bool BoundViews::has_any_of(const Allocation& allocation) const {
  const auto first = views_.lower_bound({allocation.serial, 0, 0, 0, {}});
  return first != views_.end() && first->second->allocation == &allocation;
}

void BoundViews::prune() {
  for (auto entry = slots_.begin(); entry != slots_.end();)
    entry = std::exchange(entry->second.needed, false) ? std::next(entry) : slots_.erase(entry);
  std::erase_if(views_, [](const auto& entry) { return !std::exchange(entry.second->needed, false); });
}

}  // namespace cubind
