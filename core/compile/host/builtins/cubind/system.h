#pragma once

#include <cubind/thread.h>

typedef long clock_t;
typedef __builtin_va_list va_list;
#define va_start(list, last) __builtin_va_start(list, last)
#define va_arg(list, type) __builtin_va_arg(list, type)
#define va_end(list) __builtin_va_end(list)

extern "C" {

void* malloc(size_t size) noexcept;
void free(void* block) noexcept;
void* memcpy(void* to, const void* from, size_t size) noexcept;
void* memset(void* to, int value, size_t size) noexcept;

inline int printf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int result = __cubind::services->print(format, arguments);
  va_end(arguments);
  return result;
}

// The clock runs at 1 GHz.
inline long long clock64() noexcept {
  __cubind::poll();
  return __cubind::services->nanoseconds();
}

inline clock_t clock() noexcept { return clock64(); }

}  // extern "C"

// Cache hints mean nothing here.
#define __CUBIND_LOAD(name)  \
  template <class T>         \
  T name(const T* address) { \
    return *address;         \
  }

#define __CUBIND_STORE(name)                        \
  template <class T>                                \
  void name(T* address, __cubind::Given<T> value) { \
    *address = value;                               \
  }

__CUBIND_LOAD(__ldg)
__CUBIND_LOAD(__ldca)
__CUBIND_LOAD(__ldcg)
__CUBIND_LOAD(__ldcs)
__CUBIND_LOAD(__ldcv)
__CUBIND_LOAD(__ldlu)
__CUBIND_STORE(__stcg)
__CUBIND_STORE(__stcs)
__CUBIND_STORE(__stwb)
__CUBIND_STORE(__stwt)
