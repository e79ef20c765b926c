#pragma once

#include <cuda.h>

#include <array>
#include <atomic>
#include <mutex>
#include <string>

namespace cubind {

/// Remembers a context's latest kernels, since the driver reports a fault later and does not say whose it is.
class FaultLog {
 public:
  /// Lives as long as the process.
  static FaultLog& of(CUcontext context);
  /// A copy of `name` that lives as long as the process, and so outlasts its module.
  static const char* lasting(const std::string& name);
  /// Whether CUBIND_SYNC asks for a wait after each launch.
  static bool launches_wait();

  /// `name` must come from `lasting`.
  void note(const char* name) {
    if (recent_[0].load(std::memory_order_relaxed) != name) move_to_front(name);
  }

  /// The message for the context's first fault, whichever call asks and however often.
  std::string report(const std::string& cause);

 private:
  void move_to_front(const char* name);

  std::array<std::atomic<const char*>, 4> recent_{};
  std::mutex mutex_;
  std::string message_;
};

}  // namespace cubind
