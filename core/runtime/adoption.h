#pragma once

#include "runtime/allocation.h"

namespace cubind {

/// What a write of pointers means for ownership.
struct Adoption {
  std::shared_ptr<Holder> holder;  ///< Where they are written.
  Claims claims;
  std::shared_ptr<Allocation> source;  ///< Where they come from, if they are copied on the device.
  AddressRange from;                   ///< Empty if the copy is strided.
  Address to = 0;
};

/// Gives each holder all that a replay of recorded writes can bring it. Over several runs, a pointer can pass
/// through any chain of copies, and be overwritten everywhere on its way.
class ReplayedAdoptions {
 public:
  /// Make it before the replay, while the sources still own what they point to.
  explicit ReplayedAdoptions(std::span<const Adoption> adoptions);

  /// Call it once the replay is queued.
  void adopt() const;

 private:
  std::span<const Adoption> adoptions_;
  std::map<Holder*, Claims> copied_;
};

}  // namespace cubind
