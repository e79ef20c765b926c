#include "runtime/memory/allocation.h"

#include "runtime/device.h"

namespace cubind {

Allocation::Allocation(Device& owner, Address base, Address start, std::uint64_t bytes, Segments contents)
    : device(owner),
      address(start),
      size(bytes),
      segments(std::move(contents)),
      serial(++device.counters.serials),
      base_(base) {
  device.counters.bytes_in_use += size;
  ++device.counters.allocations_in_use;
  ++device.counters.allocations;
}

Allocation::Allocation(Device& owner, AddressRange range, Segments contents, Terms how)
    : device(owner),
      address(range.address),
      size(range.size),
      segments(std::move(contents)),
      terms(std::move(how)),
      serial(++device.counters.serials) {}

Allocation::~Allocation() {
  try {
    if (lent) device.backend().synchronize(nullptr);
  } catch (...) {  // NOLINT(bugprone-empty-catch): on a device that has failed, nothing is still running
  }
  if (borrowed()) return;
  device.backend().free(base_);
  device.counters.bytes_in_use -= size;
  --device.counters.allocations_in_use;
}

}  // namespace cubind
