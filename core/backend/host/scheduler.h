#pragma once

#include <array>
#include <cstdarg>
#include <deque>
#include <optional>
#include <vector>

#include "backend/host/host_image.h"
#include "platform/fiber.h"

namespace cubind {

/// Runs a grid on the calling thread, a block at a time. A fiber runs the block's threads one after another
/// until one has to wait, and only then is another fiber started. Callers serialise `run`.
class Scheduler final : cubind_host_abi::Services {
 public:
  /// Throws DeviceFault if a thread faults or the block deadlocks.
  void run(const HostFunction& function, const LaunchShape& shape, void** parameters);

 private:
  static constexpr unsigned kWarpSize = cubind_host_abi::kWarpSize;
  static constexpr unsigned kMaxThreads = cubind_host_abi::kMaxThreads;

  struct Thread {
    Dim3 index{};
    Fiber* fiber = nullptr;
    unsigned lanes = 0;  ///< While it waits, a mask or a site. On waking, the lanes that it met.
    unsigned long long value = 0;
    unsigned long long* values = nullptr;
  };

  /// Each member has a bit per lane.
  struct Warp {
    unsigned alive = 0;
    unsigned at_barrier = 0;
    unsigned exchanging = 0;
    unsigned converging = 0;
  };

  struct Fault {
    const char* cause;
    const char* assertion;
    const char* file;
    unsigned line;
  };

  cubind_host_abi::Votes sync_block(bool vote) override;
  unsigned exchange(unsigned mask, unsigned long long value, unsigned long long* values) override;
  unsigned converge(unsigned site) override;
  void yield() override;
  void fault(const char* cause, const char* assertion, const char* file, unsigned line) override;
  int print(const char* format, std::va_list arguments) override;
  unsigned long long nanoseconds() override;
  void set_rounding(cubind_host_abi::Rounding rounding) override;

  void run_block();
  void run_new_threads() noexcept;
  void select(unsigned thread);
  void retire(unsigned thread);
  void wait();
  void wake(unsigned thread);
  void wake_lanes(unsigned warp, unsigned lanes);
  void release_barrier();
  void release_exchange(unsigned warp, unsigned mask);
  bool release_converging();
  [[noreturn]] void report_fault(const Fault& fault) const;
  [[noreturn]] void report_deadlock() const;

  const HostFunction* function_ = nullptr;
  void** parameters_ = nullptr;
  Dim3 block_index_{};
  unsigned thread_count_ = 0;
  unsigned warp_count_ = 0;

  std::array<Thread, kMaxThreads> threads_{};
  std::array<Warp, kMaxThreads / kWarpSize> warps_{};
  unsigned started_ = 0;
  unsigned alive_ = 0;
  unsigned current_ = 0;
  cubind_host_abi::Votes arriving_{};
  cubind_host_abi::Votes released_{};
  std::optional<Fault> fault_;

  // A ring of fixed size, since nothing may throw on a fiber.
  std::array<unsigned, kMaxThreads> ready_{};
  unsigned ready_first_ = 0;
  unsigned ready_count_ = 0;

  std::deque<Fiber> fibers_;
  Fiber* fiber_ = nullptr;
};

}  // namespace cubind
