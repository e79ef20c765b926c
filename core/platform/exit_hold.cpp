#include "platform/exit_hold.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <thread>

#include "base/error.h"
#include "platform/lifecycle.h"

namespace cubind {
namespace {

/// A compiler can hang, or wait for a lock that the exiting thread holds.
constexpr std::chrono::seconds kExitPatience{10};

/// An exit handler cannot be removed, and takes 32 bytes.
constexpr std::uint64_t kMostExitHandlers = 1 << 16;

// No locks and no destructors, since these are used after a fork, in signal handlers and all through an exit.
std::atomic<int> all_holds{0};
std::atomic<bool> is_exiting{false};
std::atomic<bool> are_libraries_gone{false};
thread_local int own_holds = 0;
thread_local bool is_exiting_thread = false;
pid_t main_thread = 0;

void on_process_exit() { begin_exit(kExitPatience); }

/// exit() destroys the calling thread's thread_locals before it runs any handler, even one that a library has
/// only just registered. Only on the main thread does nothing else destroy them.
void watch_if_main_thread() {
  struct Watcher {
    ~Watcher() { on_process_exit(); }
  };
  if (syscall(SYS_gettid) == main_thread) {
    thread_local const Watcher watcher;
  }
}

[[gnu::constructor]] void watch_for_exit() {
  main_thread = getpid();
  watch_if_main_thread();
  (void)std::atexit(on_process_exit);
  // A child has only the thread that forked.
  on_fork_in_child([] {
    all_holds = own_holds;
    is_exiting = is_exiting_thread;
  });
}

}  // namespace

ExitHold::ExitHold() {
  watch_if_main_thread();
  // Counted first, so that either this thread sees the exit or the exit sees this hold.
  ++all_holds;
  if (is_exiting && !is_exiting_thread) {
    --all_holds;
    fail(Status::Unavailable, "the process is exiting, so this thread can no longer compile or load code");
  }
  ++own_holds;
}

ExitHold::~ExitHold() {
  --own_holds;
  --all_holds;
}

CompilerLibraryHold::CompilerLibraryHold() {
  if (!are_libraries_gone) return;
  fail(
      Status::Unavailable,
      "the process is exiting, and NVRTC has shut down. Compile earlier, or register this exit handler after "
      "the last compile.");
}

CompilerLibraryHold::~CompilerLibraryHold() {
  // Any call may have registered handlers of the library's, and the latest handler runs first.
  static std::atomic<std::uint64_t> handlers{0};
  if (handlers++ >= kMostExitHandlers) return;
  (void)std::atexit([] {
    on_process_exit();
    are_libraries_gone = true;
  });
}

bool begin_exit(std::chrono::milliseconds patience) {
  is_exiting_thread = true;
  const bool is_first = !is_exiting.exchange(true);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (all_holds > own_holds) {
    if (!is_first || std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace cubind
