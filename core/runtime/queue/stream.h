#pragma once

#include "runtime/device.h"

namespace cubind {

struct Stream {
  static constexpr HandleKind kKind = HandleKind::Stream;
  explicit Stream(Device& owner) : device(owner), queue(owner.backend().create_queue()) {}

  /// Over another library's CUstream.
  Stream(Device& owner, std::uint64_t native) : device(owner), queue(owner.backend().wrap_queue(native)) {}

  void synchronize() const;

  Device& device;
  const std::unique_ptr<Queue> queue;
};

/// The backend's queue, which is null for the default stream. Refuses a stream of another device.
inline Queue* queue_of(const Device& device, const Stream* stream) {
  if (stream == nullptr) return nullptr;
  if (&stream->device != &device) {
    fail(Status::BadValue, "the stream is on ", stream->device.id(), " but the work is on ", device.id());
  }
  return stream->queue.get();
}

class Event {
 public:
  static constexpr HandleKind kKind = HandleKind::Event;
  Event(Device& owner, const Stream* stream);

  void record(const Stream* stream);
  void order_before(const Stream& stream);
  void synchronize();
  bool reached() { return marker_->reached(); }
  double seconds_since(Event& start);

  Device& device;

 private:
  std::unique_ptr<Marker> marker_;
};

}  // namespace cubind
