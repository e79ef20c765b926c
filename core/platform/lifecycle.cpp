#include "platform/lifecycle.h"

#include <pthread.h>

#include <atomic>
#include <new>

namespace cubind {

void on_fork_in_child(void (*handler)()) {
  if (pthread_atfork(nullptr, nullptr, handler) != 0) throw std::bad_alloc();
}

std::uint64_t thread_serial() {
  static std::atomic<std::uint64_t> next{1};
  thread_local const std::uint64_t serial = next++;
  return serial;
}

}  // namespace cubind
