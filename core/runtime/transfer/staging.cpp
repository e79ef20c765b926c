#include "runtime/transfer/staging.h"

#include <algorithm>

namespace cubind {

Staging::Piece Staging::add(std::uint64_t size, std::uint64_t alignment) {
  constexpr std::uint64_t kLeastBlock = 4096;
  constexpr std::uint64_t kMostBlock = std::uint64_t{16} << 20;
  const std::uint64_t offset = round_up(size_, alignment);
  if (blocks_.empty() || offset + size > blocks_.back().offset + blocks_.back().capacity) {
    const std::uint64_t capacity = std::max(size, std::clamp(4 * size_, kLeastBlock, kMostBlock));
    blocks_.push_back({host_bytes(capacity), capacity, offset});
  }
  Block& block = blocks_.back();
  std::byte* data = block.data.get() + (offset - block.offset);
  std::fill(block.data.get() + block.used, data, std::byte{0});
  size_ = offset + size;
  block.used = size_ - block.offset;
  return {offset, data};
}

void Staging::upload(Device& device, Address to, std::uint64_t first, std::uint64_t end, Queue* queue) const {
  for (const Block& block : blocks_) {
    const std::uint64_t from = std::max(first, block.offset);
    const std::uint64_t until = std::min(end, block.offset + block.used);
    if (from < until)
      device.upload(to + (from - first), {block.data.get() + (from - block.offset), until - from}, queue);
  }
}

void Staging::shrink(std::uint64_t size) {
  while (!blocks_.empty() && blocks_.back().offset >= size) blocks_.pop_back();
  if (!blocks_.empty()) blocks_.back().used = std::min(blocks_.back().used, size - blocks_.back().offset);
  size_ = size;
}

void Staging::clear() {
  size_ = 0;
  if (blocks_.empty()) return;
  blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  blocks_[0].offset = blocks_[0].used = 0;
}

}  // namespace cubind
