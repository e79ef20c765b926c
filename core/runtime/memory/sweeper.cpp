#include "runtime/memory/sweeper.h"

#include <algorithm>

#include "runtime/memory/holder.h"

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
  constexpr std::size_t kTurns = 16;
  if (const std::unique_lock lock(sweeping_, std::try_to_lock); lock) sweep(kTurns, false);
}

void Sweeper::sweep(std::size_t turns, bool forced) {
  std::vector<std::weak_ptr<Holder>> due;
  {
    const std::scoped_lock lock(mutex_);
    due.swap(added_);
  }
  // More turns as more are added, so that those that have expired cannot pile up.
  turns = std::min(std::max(turns, 2 * due.size()), left_.size());
  const auto added = std::ssize(due);
  for (auto next = left_.upper_bound(last_turn_); turns != 0; --turns, ++next) {
    if (next == left_.end()) next = left_.begin();
    last_turn_ = due.emplace_back(*next);
  }
  left_.insert(due.begin(), due.begin() + added);
  for (const std::weak_ptr<Holder>& each : due) {
    const std::shared_ptr<Holder> holder = each.lock();
    if (!holder || holder->sweep_if(forced)) left_.erase(each);
  }
}

}  // namespace cubind
