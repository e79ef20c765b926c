#pragma once

#include "backend/cuda/streams.h"

namespace cubind {

/// Copies between a GPU and ordinary host memory, through pinned memory of our own. The driver's own way is
/// slower, and reads memory that another library has pinned after the call has returned.
class Copier {
 public:
  explicit Copier(Streams& streams);

  void upload(Address to, ByteView from, Queue* queue);
  void upload(Address to, std::uint64_t size, std::uint64_t grain, const Producer& produce, Queue* queue);
  void download(std::span<std::byte> to, Address from, Queue* queue);
  /// Downloads up to one chunk, and shows it where it has landed.
  void inspect(AddressRange range, Queue* queue, const Inspector& inspector);

 private:
  bool upload_small(Address to, ByteView from, Queue* queue);
  /// Calls `step(offset, size)` for each piece, on several threads if there are many.
  void in_pieces(std::uint64_t size, std::uint64_t piece,
                 const std::function<void(std::uint64_t, std::uint64_t)>& step);

  Streams& streams_;
  const Driver& cuda_;
  PinnedPool small_;
  PinnedPool large_;
};

}  // namespace cubind
