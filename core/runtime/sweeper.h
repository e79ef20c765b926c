#pragma once

#include <deque>
#include <memory>
#include <mutex>

namespace cubind {

class Holder;

/// A device's holders that may own buffers that they no longer point to.
class Sweeper {
 public:
  void add(std::weak_ptr<Holder> holder);
  /// Lets go of every replaced buffer.
  void sweep_all();
  /// Lets go of those that are cheap to find, in constant time for each holder that was added.
  void sweep_cheap();

 private:
  using List = std::deque<std::weak_ptr<Holder>>;

  /// Sweeps the new holders, and at most `most_declined` of the others.
  void sweep(std::size_t most_declined, bool forced);

  std::mutex sweeping_;  ///< Held throughout a sweep, so that the next one finds its work done.
  List declined_;        ///< Those that were not worth it, the longest waiting first. Under `sweeping_`.
  std::mutex mutex_;
  List added_;
  std::size_t prune_at_ = 64;
};

}  // namespace cubind
