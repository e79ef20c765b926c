#include <algorithm>

#include "base/per_thread.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/holder.h"

namespace cubind {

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

void Holder::Watch::add(Holder& holder) {
  auto& kept = kept_[holder.weak_from_this()];
  if (kept) return;
  kept = std::make_shared<std::vector<Holdings>>();
  const std::scoped_lock lock(holder.mutex_);
  std::erase_if(holder.watches_, [](const auto& other) { return other.expired(); });
  holder.watches_.push_back(kept);
}

void Holder::Watch::add_with_wholes(Holder& holder) {
  for (const auto& each : holder.with_wholes()) add(*each);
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

void Holder::mark_stale() {
  stale_ = true;
  if (listed_) return;
  device.sweeper.add(weak_from_this());
  listed_ = true;
}

void Holder::Swept::tell_parts() const {
  for (const auto& part : parts) {
    const std::scoped_lock lock(part->mutex_);
    if (part->held_.shares_any_with(dropped)) part->mark_stale();
  }
}

void Holder::sweep_if_grown() noexcept try {
  Swept swept;
  {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t added = held_.weight() - kept_weight_;
    if (pauses_ == 0 && added >= std::max(kLeastSweptWeight, kept_weight_) &&
        added >= read_back_size(pointer_memory()))
      swept = sweep(UINT64_MAX);
  }
  swept.tell_parts();
} catch (...) {  // NOLINT(bugprone-empty-catch): the write has landed, and a later one sweeps again.
}

bool Holder::sweep_if(bool forced) {
  Swept swept;
  std::unique_lock lock(mutex_);
  if (stale_ && pauses_ == 0) {
    const std::uint64_t allowance = held_.weight() - kept_weight_ + Holdings::kEntryWeight;
    const bool cheap = !put_off_ && read_back_size(pointer_memory()) + held_.entries() * 32 <= allowance;
    if (forced || (cheap && held_.is_last_owner_of_any())) swept = sweep(forced ? UINT64_MAX : allowance);
  }
  listed_ = false;
  const bool done = !stale_;
  lock.unlock();
  swept.tell_parts();
  return done;
}

Holdings Holder::trace(const Parts& parts) const {
  const std::vector<AddressRange> own = pointer_memory();
  std::vector<AddressRange> ranges = own;
  std::size_t size = read_back_size(own);
  std::map<const Allocation*, std::size_t> offsets;
  for (const Allocation* part : parts) {
    ranges.insert(ranges.end(), part->nested_pointers.begin(), part->nested_pointers.end());
    offsets[part] = size;
    size += read_back_size(part->nested_pointers);
  }
  const Bytes memory = read_back(device.backend(), ranges);
  Holdings reached;
  std::vector<Words> waiting{{memory, own, unaligned_ || is_packed()}};
  while (!waiting.empty()) {
    const Words words = waiting.back();
    waiting.pop_back();
    for (const Allocation* added : reached.add_reached(held_, words)) {
      if (const auto part = offsets.find(added); part != offsets.end()) {
        waiting.push_back({ByteView(memory).subspan(part->second), added->nested_pointers,
                           unaligned_ || added->segments.is_packed()});
      }
    }
  }
  return reached;
}

Holder::Swept Holder::sweep(std::uint64_t most) {
  Holdings reached = trace({});
  const auto is_reached = [&](const Allocation* part) { return reached.contains(*part); };
  if (reached.entries() < held_.entries() && std::ranges::any_of(parts_, is_reached)) {
    std::uint64_t size = 0;
    for (const Allocation* part : parts_) size += read_back_size(part->nested_pointers);
    put_off_ = size > most;
    if (put_off_) return {};
    reached = trace(parts_);
  }
  Swept swept{held_.without(reached)};
  for (const auto& watch : watches_) {
    if (const auto watched = watch.lock()) watched->push_back(swept.dropped);
  }
  for (Allocation* part : parts_) {
    if (swept.dropped.entries() != 0 && is_reached(part)) swept.parts.push_back(part->shared_from_this());
  }
  if (std::erase_if(parts_, std::not_fn(is_reached)) != 0) has_lost_parts_ = true;
  held_ = std::move(reached);
  kept_weight_ = held_.weight();
  stale_ = false;
  return swept;
}

}  // namespace cubind
