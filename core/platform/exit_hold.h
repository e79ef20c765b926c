#pragma once

#include <chrono>

namespace cubind {

/// While one lives, an exit by another thread waits for it. They nest, and each ends on the thread that made
/// it. Once another thread has begun to exit, making one throws Unavailable, so long work that takes one for
/// each step stops at the next.
class ExitHold {
 public:
  ExitHold();
  ExitHold(const ExitHold&) = delete;
  ExitHold& operator=(const ExitHold&) = delete;
  ~ExitHold();
};

/// The same around loading or calling NVRTC or nvJitLink, which destroy their globals in exit handlers. Once
/// those may have run, it refuses the exiting thread too.
class CompilerLibraryHold {
 public:
  CompilerLibraryHold();
  CompilerLibraryHold(const CompilerLibraryHold&) = delete;
  CompilerLibraryHold& operator=(const CompilerLibraryHold&) = delete;
  ~CompilerLibraryHold();

 private:
  ExitHold hold_;
};

/// What an exit does first: refuses other threads any new hold, and waits for those that they have. False if
/// some remain. Only the first call waits.
bool begin_exit(std::chrono::milliseconds patience);

}  // namespace cubind
