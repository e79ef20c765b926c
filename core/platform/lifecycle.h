#pragma once

#include <cstdint>

namespace cubind {

/// Runs `handler` in each child that the process forks from now on, before fork returns there.
void on_fork_in_child(void (*handler)());

/// Tells this thread from every other. The system's own identifiers are reused once a thread has ended.
std::uint64_t thread_serial();

}  // namespace cubind
