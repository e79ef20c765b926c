#include "backend/cuda/streams.h"

namespace cubind {
namespace {

class CudaMarker final : public Marker {
 public:
  explicit CudaMarker(Streams& streams) : streams_(streams), cuda_(streams.context.cuda) {
    const Context::Scope scope(streams_.context);
    cuda_.check(cuda_.EventCreate(&event_, CU_EVENT_DEFAULT), "create an event");
  }
  ~CudaMarker() override {
    streams_.context.quietly([&] { cuda_.EventDestroy(event_); });
  }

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

}  // namespace

CudaQueue::~CudaQueue() {
  ring.reset();
  if (stream != CU_STREAM_LEGACY) owner_.destroy(*this);
}

bool CudaQueue::idle() {
  const Context::Scope scope(owner_.context);
  return owner_.context.cuda.ready(owner_.context.cuda.StreamQuery(stream), "query a stream");
}

std::unique_ptr<Marker> Streams::create_marker() { return std::make_unique<CudaMarker>(*this); }

std::unique_ptr<Queue> Streams::create_queue() {
  const Context::Scope scope(context);
  const Driver& cuda = context.cuda;
  const std::scoped_lock lock(mutex_);
  if (fence_ == nullptr) cuda.check(cuda.EventCreate(&fence_, CU_EVENT_DISABLE_TIMING), "create an event");
  if (follower_ == nullptr) cuda.check(cuda.StreamCreate(&follower_, CU_STREAM_DEFAULT), "create a stream");
  named_.reserve(named_.size() + 1);
  CUstream stream = nullptr;
  cuda.check(cuda.StreamCreate(&stream, CU_STREAM_DEFAULT), "create a stream");
  auto queue = std::make_unique<CudaQueue>(*this, stream);
  named_.push_back(queue.get());
  return queue;
}

void Streams::destroy(CudaQueue& queue) noexcept {
  const std::scoped_lock lock(mutex_);
  std::erase(named_, &queue);
  context.quietly([&] { follow(queue); });
  context.quietly([&] { context.cuda.StreamDestroy(queue.stream); });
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
  // The legacy stream comes after everything, but everything later waits for it, which would join two named
  // streams. So while one of them is busy, a stream of our own follows them.
  const std::scoped_lock lock(mutex_);
  if (following_ && context.cuda.StreamQuery(follower_) == CUDA_SUCCESS) following_ = false;
  for (CudaQueue* queue : named_) follow(*queue);
  return following_ ? follower_ : CU_STREAM_LEGACY;
}

}  // namespace cubind
