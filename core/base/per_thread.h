#pragma once

namespace cubind {

/// This thread's T. Unlike a plain thread_local it can be used from exit handlers, which run after the main
/// thread's own objects are gone. `Tag` tells apart two uses of one type.
template <class T, class Tag = T>
T& per_thread() {
  thread_local T* instance = nullptr;
  if (instance == nullptr) {
    struct Cleaner {
      ~Cleaner() {
        delete instance;
        instance = nullptr;
      }
    };
    instance = new T();
    thread_local const Cleaner cleaner;
  }
  return *instance;
}

}  // namespace cubind
