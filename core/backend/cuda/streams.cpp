#include "backend/cuda/streams.h"

#include <algorithm>

namespace cubind {
namespace {

class CudaMarker final : public Marker {
 public:
  CudaMarker(Streams& streams, CUevent_flags flags) : streams_(streams), cuda_(streams.context.cuda) {
    const Context::Scope scope(streams_.context);
    cuda_.check(cuda_.EventCreate(&event_, flags), "create an event");
  }
  ~CudaMarker() override {
    streams_.context.quietly([&] { cuda_.EventDestroy(event_); });
  }

  [[nodiscard]] CUevent event() const { return event_; }

  void record(Queue* queue) override {
    const Streams::Use use(streams_, queue);
    cuda_.check(cuda_.EventRecord(event_, use.stream), "record an event");
  }
  void order_before(Queue* queue) override {
    const Streams::Use use(streams_, queue);
    cuda_.check(cuda_.StreamWaitEvent(use.stream, event_, 0), "make a stream wait for an event");
  }
  void synchronize() override {
    const Context::Scope scope(streams_.context);
    cuda_.check(cuda_.EventSynchronize(event_), "wait for an event");
  }
  bool reached() override {
    const Context::Scope scope(streams_.context);
    return cuda_.ready(cuda_.EventQuery(event_), "query an event");
  }
  double seconds_since(Marker& start) override {
    const Context::Scope scope(streams_.context);
    float milliseconds = 0;
    cuda_.check(cuda_.EventElapsedTime(&milliseconds, static_cast<CudaMarker&>(start).event_, event_),
                "time two events");
    return milliseconds / 1e3;
  }

 private:
  Streams& streams_;
  const Driver& cuda_;
  CUevent event_ = nullptr;
};

bool is_legacy(CUstream stream) { return stream == nullptr || stream == CU_STREAM_LEGACY; }

}  // namespace

CudaQueue::~CudaQueue() {
  ring.reset();
  if (stream != CU_STREAM_LEGACY) owner_.destroy(*this);
}

bool CudaQueue::idle() {
  const Context::Scope scope(owner_.context);
  return owner_.context.cuda.ready(owner_.context.cuda.StreamQuery(stream), "query a stream");
}

std::unique_ptr<Marker> Streams::create_marker() {
  return std::make_unique<CudaMarker>(*this, CU_EVENT_DEFAULT);
}

void Streams::create_helpers() {
  const Driver& cuda = context.cuda;
  if (fence_ == nullptr) cuda.check(cuda.EventCreate(&fence_, CU_EVENT_DISABLE_TIMING), "create an event");
  for (CUstream* helper : {&follower_, &witness_}) {
    if (*helper == nullptr) cuda.check(cuda.StreamCreate(helper, CU_STREAM_DEFAULT), "create a stream");
  }
}

std::unique_ptr<Queue> Streams::create_queue() {
  const Context::Scope scope(context);
  const std::scoped_lock lock(mutex_);
  create_helpers();
  named_.reserve(named_.size() + 1);
  CUstream stream = nullptr;
  context.cuda.check(context.cuda.StreamCreate(&stream, CU_STREAM_DEFAULT), "create a stream");
  auto queue = std::make_unique<CudaQueue>(*this, stream, false);
  named_.push_back(queue.get());
  return queue;
}

std::unique_ptr<Queue> Streams::wrap_queue(CUstream stream) {
  if (is_legacy(stream)) return std::make_unique<CudaQueue>(*this, CU_STREAM_LEGACY, false);
  if (stream == CU_STREAM_PER_THREAD) {
    fail(Status::Unsupported,
         "the per-thread default stream is another stream on each thread. Create one of its own");
  }
  const Context::Scope scope(context);
  CUcontext owner = nullptr;
  context.cuda.check(context.cuda.StreamGetCtx(stream, &owner), "find a stream's context");
  if (owner != context.handle()) fail(Status::BadValue, "the stream is not in this GPU's primary context");
  const std::scoped_lock lock(mutex_);
  create_helpers();
  named_.reserve(named_.size() + 1);
  auto queue = std::make_unique<CudaQueue>(*this, stream, true);
  named_.push_back(queue.get());
  has_foreign_ = true;
  return queue;
}

void Streams::destroy(CudaQueue& queue) noexcept {
  const std::scoped_lock lock(mutex_);
  std::erase(named_, &queue);
  context.quietly([&] { follow(queue); });
  if (!queue.foreign) context.quietly([&] { context.cuda.StreamDestroy(queue.stream); });
  has_foreign_ = std::ranges::any_of(named_, &CudaQueue::foreign);
}

bool Streams::idle() {
  const Context::Scope scope(context);
  const auto is_idle = [&](CUstream stream) {
    return context.cuda.ready(context.cuda.StreamQuery(stream), "query a stream");
  };
  const std::scoped_lock lock(mutex_);
  // The follower stands for the streams that were released while they had work.
  return is_idle(CU_STREAM_LEGACY) && (!following_ || is_idle(follower_)) &&
         std::ranges::all_of(named_, is_idle, &CudaQueue::stream);
}

void Streams::make_wait(CUstream waiter, CUstream first) {
  context.cuda.check(context.cuda.EventRecord(fence_, first), "order two streams");
  context.cuda.check(context.cuda.StreamWaitEvent(waiter, fence_, 0), "order two streams");
}

void Streams::order_with_foreign(CudaQueue& queue) {
  if (!queue.foreign && queue.stream != CU_STREAM_LEGACY) return;
  const std::scoped_lock lock(mutex_);
  if (!queue.foreign) {
    // The legacy stream waits for the follower by itself.
    for (CudaQueue* other : named_) {
      if (other->foreign) follow(*other);
    }
  } else if (const std::uint64_t uses = legacy_uses_; uses != queue.legacy_uses_seen) {
    make_wait(queue.stream, witness_);
    queue.legacy_uses_seen = uses;
  }
}

void Streams::follow_foreign(CUstream stream) {
  // This counts as a use of the legacy stream, where the producer may have put work or a wait of its own.
  const Use use(*this, nullptr);
  if (is_legacy(stream)) return;
  const std::scoped_lock lock(mutex_);
  create_helpers();
  make_wait(CU_STREAM_LEGACY, stream);
}

std::unique_ptr<Marker> Streams::lead_foreign(CUstream stream) {
  const Context::Scope scope(context);
  const Driver& cuda = context.cuda;
  auto marker = std::make_unique<CudaMarker>(*this, CU_EVENT_DISABLE_TIMING);
  cuda.check(cuda.EventRecord(marker->event(), after_all_work()), "order two streams");
  if (!is_legacy(stream)) cuda.check(cuda.StreamWaitEvent(stream, marker->event(), 0), "order two streams");
  return marker;
}

void Streams::follow(CudaQueue& queue) {
  const Driver& cuda = context.cuda;
  if (!queue.used.exchange(false, std::memory_order_acquire) ||
      cuda.StreamQuery(queue.stream) == CUDA_SUCCESS)
    return;
  following_ = true;
  if (cuda.EventRecord(fence_, queue.stream) != CUDA_SUCCESS ||
      cuda.StreamWaitEvent(follower_, fence_, 0) != CUDA_SUCCESS) {
    cuda.StreamSynchronize(queue.stream);
  }
}

CUstream Streams::after_all_work() {
  const std::scoped_lock lock(mutex_);
  if (following_ && context.cuda.StreamQuery(follower_) == CUDA_SUCCESS) following_ = false;
  for (CudaQueue* queue : named_) follow(*queue);
  return following_ ? follower_ : CU_STREAM_LEGACY;
}

}  // namespace cubind
