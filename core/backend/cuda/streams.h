// The order of work on a GPU. Work on the default stream comes after all earlier work and before all later
// work, and two named streams must not wait for each other. The driver gives that order for free between its
// legacy stream and blocking streams, so cubind uses those. Another library's stream may be non-blocking, so
// it is joined to the legacy stream with events, and only when one of the two has had work since.
//
// A free must follow the work on every stream, but on the legacy stream it would make each named stream wait
// for the others. So while a named stream is busy, frees go to a helper stream, the follower, which waits for
// them all.
#pragma once

#include "backend/backend.h"
#include "backend/cuda/pinned_pool.h"

namespace cubind {

class Streams;

class CudaQueue final : public Queue {
 public:
  CudaQueue(Streams& owner, CUstream handle, bool is_foreign)
      : stream(handle), foreign(is_foreign), owner_(owner) {}
  ~CudaQueue() override;
  bool idle() override;

  [[nodiscard]] std::uint64_t native() const override { return reinterpret_cast<std::uint64_t>(stream); }

  CUstream stream;
  /// Another library's, which the driver may not order with the legacy stream.
  const bool foreign;
  /// For a foreign one, how many uses of the legacy stream it has waited for.
  std::uint64_t legacy_uses_seen = 0;
  /// Work may have been queued since a free last waited for this stream.
  std::atomic<bool> used{false};

  // The pinned chunk that small uploads are filling.
  std::mutex ring_mutex;
  PinnedPool::Lease ring;
  std::size_t ring_used = 0;

 private:
  Streams& owner_;
};

class Streams {
 public:
  /// Work for one stream: holds the context, and notes the use afterwards.
  class Use {
   public:
    Use(Streams& streams, Queue* named)
        : queue(named != nullptr ? static_cast<CudaQueue&>(*named) : streams.legacy_),
          stream(queue.stream),
          streams_(streams),
          scope_(streams.context) {
      if (streams.has_foreign_.load(std::memory_order_acquire)) streams.order_with_foreign(queue);
    }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() {
      queue.used.store(true, std::memory_order_release);
      if (stream == CU_STREAM_LEGACY && streams_.has_foreign_.load(std::memory_order_acquire))
        ++streams_.legacy_uses_;
    }

    CudaQueue& queue;
    CUstream stream;

   private:
    Streams& streams_;
    Context::Scope scope_;
  };

  explicit Streams(Context& owner) : context(owner), legacy_(*this, CU_STREAM_LEGACY, false) {}

  std::unique_ptr<Queue> create_queue();
  std::unique_ptr<Marker> create_marker();
  std::unique_ptr<Queue> wrap_queue(CUstream stream);
  void destroy(CudaQueue& queue) noexcept;

  /// See `Backend::idle`.
  bool idle();

  /// See `Backend::follow_stream` and `Backend::lead_stream`.
  void follow_foreign(CUstream stream);
  std::unique_ptr<Marker> lead_foreign(CUstream stream);

  /// A stream that comes after all work so far, and that no named stream waits for. Needs a Context::Scope.
  CUstream after_all_work();

  Context& context;

 private:
  void create_helpers();
  void follow(CudaQueue& queue);
  void make_wait(CUstream waiter, CUstream first);
  void order_with_foreign(CudaQueue& queue);

  CudaQueue legacy_;
  std::mutex mutex_;
  std::vector<CudaQueue*> named_;
  CUstream follower_ = nullptr;
  /// A stream that never has work. An event in it marks the end of the legacy stream's work. An event in the
  /// legacy stream itself would also make each named stream wait for the others.
  CUstream witness_ = nullptr;
  CUevent fence_ = nullptr;
  std::atomic<bool> has_foreign_{false};
  std::atomic<std::uint64_t> legacy_uses_{1};
  bool following_ = false;
};

}  // namespace cubind
