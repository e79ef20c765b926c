#pragma once

#include <cubind/thread.h>

inline void __syncthreads() { __cubind::services->sync_block(false); }
inline int __syncthreads_count(int vote) { return __cubind::services->sync_block(vote != 0).in_favour; }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(vote == 0) == 0; }

inline void __threadfence_block() { __cubind::poll(); }
inline void __threadfence() { __cubind::poll(); }
inline void __threadfence_system() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  __cubind::poll();
}

inline void __nanosleep(unsigned) { __cubind::services->yield(); }
