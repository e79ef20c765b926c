#pragma once

#include <memory>
#include <vector>

#include "runtime/device.h"

namespace cubind {

/// Uninitialised host memory.
inline std::unique_ptr<std::byte[]> host_bytes(std::uint64_t size) {
  return std::make_unique_for_overwrite<std::byte[]>(size);
}

/// The host's image of an allocation that is still growing. What it has handed out never moves.
class Staging {
 public:
  struct Piece {
    std::uint64_t offset;
    std::byte* data;
  };

  Piece add(std::uint64_t size, std::uint64_t alignment);
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Uploads the bytes from offset `first` up to `end` to `to`.
  void upload(Device& device, Address to, std::uint64_t first, std::uint64_t end, Queue* queue) const;

  /// Goes back to an earlier size.
  void shrink(std::uint64_t size);
  /// Starts again, keeping one block of memory for the next use.
  void clear();

 private:
  struct Block {
    std::unique_ptr<std::byte[]> data;
    std::uint64_t capacity = 0;
    std::uint64_t offset = 0;
    std::uint64_t used = 0;
  };

  std::vector<Block> blocks_;
  std::uint64_t size_ = 0;
};

}  // namespace cubind
