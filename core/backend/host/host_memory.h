#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "backend/backend.h"

namespace cubind {

/// The host device's memory: the process's heap, up to a capacity. Safe from any thread.
class HostMemory {
 public:
  explicit HostMemory(std::uint64_t capacity) : available_(capacity) {}
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  ~HostMemory();

  /// Aligned to 256 bytes. Returns 0 if memory is short.
  Address allocate(std::uint64_t size);
  void free(Address address) noexcept;
  [[nodiscard]] std::uint64_t available();

 private:
  std::mutex mutex_;
  std::unordered_map<Address, std::uint64_t> sizes_;
  std::uint64_t available_;
};

inline std::byte* host_pointer(Address address) { return reinterpret_cast<std::byte*>(address); }

}  // namespace cubind
