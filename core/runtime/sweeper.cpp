#include "runtime/sweeper.h"

#include <algorithm>

#include "runtime/holder.h"

namespace cubind {

void Sweeper::add(std::weak_ptr<Holder> holder) {
  const std::scoped_lock lock(mutex_);
  if (added_.size() >= prune_at_) {
    std::erase_if(added_, [](const auto& entry) { return entry.expired(); });
    prune_at_ = 2 * added_.size() + 64;
  }
  added_.push_back(std::move(holder));
}

void Sweeper::sweep_all() {
  const std::scoped_lock lock(sweeping_);
  sweep(SIZE_MAX, true);
  // A whole's sweep adds the parts that still hold what it has let go of.
  sweep(0, true);
}

void Sweeper::sweep_cheap() {
  constexpr std::size_t kMostDeclined = 16;
  if (const std::unique_lock lock(sweeping_, std::try_to_lock); lock) sweep(kMostDeclined, false);
}

void Sweeper::sweep(std::size_t most_declined, bool forced) {
  std::size_t count = 0;
  {
    const std::scoped_lock lock(mutex_);
    // More of the declined as more are added, so that those that have expired cannot pile up.
    count = added_.size() + std::min(std::max(most_declined, 2 * added_.size()), declined_.size());
    declined_.insert(declined_.begin(), added_.begin(), added_.end());
    added_.clear();
  }
  for (; count != 0; --count) {
    const std::shared_ptr<Holder> holder = declined_.front().lock();
    if (holder && !holder->sweep_if(forced)) declined_.push_back(holder);
    declined_.pop_front();
  }
}

}  // namespace cubind
