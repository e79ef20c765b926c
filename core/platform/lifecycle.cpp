#include "platform/lifecycle.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <thread>

#include "base/error.h"

namespace cubind {
namespace {

/// The wait is limited, since a compiler can hang, or wait for a lock that the exiting thread holds.
constexpr std::chrono::seconds kExitPatience{10};

/// An exit handler takes 32 bytes and cannot be removed, so their number is limited.
constexpr std::uint64_t kMostExitHandlers = 1 << 16;

// These have no locks or destructors, since they are used after a fork, in signal handlers and during exit.
std::atomic<int> all_blockers{0};
std::atomic<bool> is_exiting{false};
std::atomic<bool> are_libraries_gone{false};
thread_local int own_blockers = 0;
thread_local bool is_exiting_thread = false;
pid_t main_thread = 0;

void on_process_exit() { begin_exit(kExitPatience); }

/// exit() destroys the calling thread's thread_locals before it runs any handler, even one that a library has
/// only just registered. Only the main thread is watched, since another's also go when it merely ends.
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
    all_blockers = own_blockers;
    is_exiting = is_exiting_thread;
  });
}

}  // namespace

void on_fork_in_child(void (*handler)()) {
  if (pthread_atfork(nullptr, nullptr, handler) != 0) throw std::bad_alloc();
}

std::uint64_t thread_serial() {
  static std::atomic<std::uint64_t> next{1};
  thread_local const std::uint64_t serial = next++;
  return serial;
}

ExitBlocker::ExitBlocker() {
  watch_if_main_thread();
  // It is counted before the test, so that either this thread sees the exit or the exit sees this blocker.
  ++all_blockers;
  if (is_exiting && !is_exiting_thread) {
    --all_blockers;
    fail(Status::Unavailable, "the process is exiting, so this thread can no longer compile or load code");
  }
  ++own_blockers;
}

ExitBlocker::~ExitBlocker() {
  --own_blockers;
  --all_blockers;
}

CompilerLibraryCall::CompilerLibraryCall() {
  if (!are_libraries_gone) return;
  fail(
      Status::Unavailable,
      "the process is exiting, and NVRTC has shut down. Compile earlier, or register this exit handler after "
      "the last compile.");
}

CompilerLibraryCall::~CompilerLibraryCall() {
  // The library may register exit handlers during any call. The latest runs first, so add ours after each.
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
  while (all_blockers > own_blockers) {
    if (!is_first || std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace cubind
