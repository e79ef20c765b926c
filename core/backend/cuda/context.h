#pragma once

#include <atomic>
#include <mutex>

#include "backend/cuda/driver.h"
#include "base/error.h"

namespace cubind {

/// A GPU's primary context, which is the one that the CUDA runtime and every library on it use.
class Context {
 public:
  /// Makes the context current, and puts the caller's back at the end.
  class Scope {
   public:
    explicit Scope(Context& context) : cuda_(context.cuda) {
      require_driver();
      CUcontext ours = context.handle();
      cuda_.check(cuda_.CtxGetCurrent(&callers_), "find the current context");
      if (callers_ == ours) return;
      cuda_.check(cuda_.CtxSetCurrent(ours), "switch to the GPU's context");
      switched_ = true;
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (switched_) cuda_.CtxSetCurrent(callers_);
    }

   private:
    const Driver& cuda_;
    CUcontext callers_ = nullptr;
    bool switched_ = false;
  };

  Context(const Driver& functions, int ordinal);

  CUcontext handle() {
    CUcontext context = handle_.load(std::memory_order_acquire);
    return context != nullptr ? context : retain();
  }
  [[nodiscard]] int attribute(CUdevice_attribute which) const;

  /// Runs a clean-up. It fails only where the context is lost, and everything in it is lost too.
  template <class Action>
  void quietly(const Action& action) noexcept {
    try {
      const Scope scope(*this);
      action();
    } catch (...) {  // NOLINT(bugprone-empty-catch)
    }
  }

  const Driver& cuda;
  CUdevice device = 0;

 private:
  CUcontext retain();

  std::mutex mutex_;
  std::atomic<CUcontext> handle_{nullptr};
};

}  // namespace cubind
