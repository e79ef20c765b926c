#include "backend/host/host_memory.h"

#include <algorithm>
#include <new>

namespace cubind {
namespace {

constexpr std::align_val_t kAlignment{256};

// A GPU's new memory holds old data, so code that counts on zeros should fail here too. The rest of a large
// allocation is left untouched, so that it takes no pages until it is used.
constexpr int kJunk = 0xCD;
constexpr std::uint64_t kJunkBytes = std::uint64_t{1} << 20;

struct Delete {
  void operator()(void* block) const { ::operator delete(block, kAlignment); }
};

}  // namespace

HostMemory::~HostMemory() {
  for (const auto& [address, size] : sizes_) Delete()(host_pointer(address));
}

Address HostMemory::allocate(std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  // The system may promise more than it has, and then end the process when the pages are touched.
  if (size > available_) return 0;
  std::unique_ptr<void, Delete> block(::operator new(size, kAlignment, std::nothrow));
  if (!block) return 0;
  std::memset(block.get(), kJunk, std::min(size, kJunkBytes));
  sizes_.emplace(reinterpret_cast<Address>(block.get()), size);
  available_ -= size;
  return reinterpret_cast<Address>(block.release());
}

void HostMemory::free(Address address) noexcept {
  const std::lock_guard lock(mutex_);
  const auto found = sizes_.find(address);
  if (found == sizes_.end()) return;
  available_ += found->second;
  sizes_.erase(found);
  Delete()(host_pointer(address));
}

std::uint64_t HostMemory::available() {
  const std::lock_guard lock(mutex_);
  return available_;
}

}  // namespace cubind
