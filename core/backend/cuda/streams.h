#pragma once

#include "backend/backend.h"
#include "backend/cuda/pinned_pool.h"

namespace cubind {

class Streams;

class CudaQueue final : public Queue {
 public:
  CudaQueue(Streams& owner, CUstream handle) : stream(handle), owner_(owner) {}
  ~CudaQueue() override;
  bool idle() override;

  CUstream stream;
  /// Work may have been queued since a free last waited for this stream.
  std::atomic<bool> used{false};

  // The pinned chunk that small uploads are filling.
  std::mutex ring_mutex;
  PinnedPool::Lease ring;
  std::size_t ring_used = 0;

 private:
  Streams& owner_;
};

/// A GPU's streams. All are blocking streams, which the driver orders with the legacy default one.
class Streams {
 public:
  /// Work for one stream: holds the context, and notes the use afterwards.
  class Use {
   public:
    Use(Streams& streams, Queue* named)
        : queue(named != nullptr ? static_cast<CudaQueue&>(*named) : streams.legacy_),
          stream(queue.stream),
          scope_(streams.context) {}
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { queue.used.store(true, std::memory_order_release); }

    CudaQueue& queue;
    CUstream stream;

   private:
    Context::Scope scope_;
  };

  explicit Streams(Context& owner) : context(owner), legacy_(*this, CU_STREAM_LEGACY) {}

  std::unique_ptr<Queue> create_queue();
  std::unique_ptr<Marker> create_marker();
  void destroy(CudaQueue& queue) noexcept;

  /// A stream that comes after all work so far, and that no named stream waits for. Needs a Context::Scope.
  CUstream after_all_work();

  Context& context;

 private:
  void follow(CudaQueue& queue);

  CudaQueue legacy_;
  std::mutex mutex_;
  std::vector<CudaQueue*> named_;
  CUstream follower_ = nullptr;
  CUevent fence_ = nullptr;
  bool following_ = false;
};

}  // namespace cubind
