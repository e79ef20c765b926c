#include "runtime/memory/read_back.h"

#include <functional>

namespace cubind {

std::uint64_t read_back_size(std::span<const AddressRange> ranges) {
  std::uint64_t size = 0;
  for (const AddressRange& range : ranges) size += round_up(range.size, 8);
  return size;
}

Bytes read_back(Backend& backend, std::span<const AddressRange> ranges) {
  Bytes memory(read_back_size(ranges));
  // One replay gathers the ranges in one step: between two copies, another thread's kernel could swap two
  // pointers, and one of them would be seen in neither place.
  const Address gathered = ranges.size() > 1 ? backend.allocate(memory.size(), nullptr) : 0;
  const std::unique_ptr<Backend, std::function<void(Backend*)>> freed(
      gathered != 0 ? &backend : nullptr, [gathered](Backend* owner) { owner->free(gathered); });
  std::vector<Command> copies;
  std::uint64_t offset = 0;
  for (const auto& [address, size] : ranges) {
    if (gathered != 0) {
      copies.emplace_back(Copy{gathered + offset, address, size});
    } else if (size != 0) {
      backend.download({memory.data() + offset, size}, address, nullptr);
    }
    offset += round_up(size, 8);
  }
  if (gathered != 0) {
    const std::unique_ptr<Replay> gather = backend.prepare(copies);
    backend.fill({gathered, 0, 1, memory.size()}, nullptr);
    gather->run(nullptr);
    backend.download(memory, gathered, nullptr);
  }
  return memory;
}

}  // namespace cubind
