// Forks, threads and the exit of the process.
//
// exit() destroys NVRTC's globals under any thread that is still using them, and leaves temporary folders
// behind. So each compile blocks the exit: the exiting thread first refuses new compiles, and then waits a
// limited time for those that have begun. That wait must come before NVRTC's own exit handlers.
#pragma once

#include <chrono>
#include <cstdint>

namespace cubind {

/// Runs `handler` in each child that the process forks from now on, before fork returns there.
void on_fork_in_child(void (*handler)());

/// Tells this thread from every other. The system's own identifiers are reused once a thread has ended.
std::uint64_t thread_serial();

/// While one lives, an exit by another thread waits for it. They nest, and each ends on the thread that made
/// it. Once another thread has begun to exit, making one throws Unavailable, so work that makes one for each
/// step stops at its next step.
class ExitBlocker {
 public:
  ExitBlocker();
  ExitBlocker(const ExitBlocker&) = delete;
  ExitBlocker& operator=(const ExitBlocker&) = delete;
  ~ExitBlocker();
};

/// Blocks the exit while NVRTC or nvJitLink is loaded or called. Once their exit handlers may have run, it
/// refuses the exiting thread too.
class CompilerLibraryCall {
 public:
  CompilerLibraryCall();
  CompilerLibraryCall(const CompilerLibraryCall&) = delete;
  CompilerLibraryCall& operator=(const CompilerLibraryCall&) = delete;
  ~CompilerLibraryCall();

 private:
  ExitBlocker blocker_;
};

/// What an exit does first: refuses other threads any new blocker, and waits for their present ones. False if
/// some remain. Only the first call waits.
bool begin_exit(std::chrono::milliseconds patience);

}  // namespace cubind
