#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <vector>

namespace cubind {

class Holder;

/// A device's holders that may own buffers that they no longer point to.
class Sweeper {
 public:
  /// Has the next sweep look at it.
  void add(std::weak_ptr<Holder> holder);
  /// Lets go of every replaced buffer.
  void sweep_all();
  /// Lets go of those that are cheap to find, in a time that does not grow with the holders that are left.
  void sweep_cheap();

 private:
  /// Looks at those that were added, and at about `turns` of those that are left from before.
  void sweep(std::size_t turns, bool forced);

  std::mutex sweeping_;  ///< Held throughout a sweep, so that the next finds its work done. Guards these two.
  std::set<std::weak_ptr<Holder>, std::owner_less<>> left_;
  std::weak_ptr<Holder> last_turn_;

  std::mutex mutex_;
  std::vector<std::weak_ptr<Holder>> added_;
  std::size_t prune_at_ = 64;
};

}  // namespace cubind
