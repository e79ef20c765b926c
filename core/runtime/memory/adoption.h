#pragma once

#include <functional>

#include "runtime/memory/allocation.h"

namespace cubind {

/// What a write of pointers means for ownership.
struct Adoption {
  std::shared_ptr<Holder> holder;  ///< Where they are written.
  Claims claims;
  std::shared_ptr<Allocation> source;  ///< Where they come from, if they are copied on the device.
  AddressRange from;                   ///< Empty if the copy is strided.
  Address to = 0;
};

/// Calls `replay`, which queues recorded writes `times` over, and gives each holder all that
/// they can bring it.
void replay_and_adopt(const std::function<void()>& replay, std::span<const Adoption> adoptions,
                      std::uint64_t times);

}  // namespace cubind
