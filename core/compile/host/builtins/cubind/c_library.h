#pragma once

// Stands in for <math.h>, <stdio.h>, <stdlib.h>, <string.h>, <time.h> and their C++ forms. The system's own
// are slow to parse, and declare hundreds of names that a GPU leaves free.

#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define HUGE_VAL (__builtin_huge_val())
#define HUGE_VALF (__builtin_huge_valf())

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

// Templates, so that a source may define its own.
template <class = void>
size_t strlen(const char* __text) {
  return __builtin_strlen(__text);
}

template <class = void>
int memcmp(const void* __a, const void* __b, size_t __size) {
  return __builtin_memcmp(__a, __b, __size);
}

#define __CUBIND_USING(name) \
  using ::name;              \
  using ::name##f;

namespace std {

__CUBIND_EACH_UNARY(__CUBIND_USING)
__CUBIND_EACH_BINARY(__CUBIND_USING)
__CUBIND_USING(fma)
__CUBIND_USING(frexp)
__CUBIND_USING(ilogb)
__CUBIND_USING(ldexp)
__CUBIND_USING(llrint)
__CUBIND_USING(llround)
__CUBIND_USING(lrint)
__CUBIND_USING(lround)
__CUBIND_USING(modf)
__CUBIND_USING(nan)
__CUBIND_USING(remquo)
__CUBIND_USING(scalbln)
__CUBIND_USING(scalbn)
using ::abs, ::labs, ::llabs, ::isfinite, ::isinf, ::isnan, ::signbit;
using ::clock, ::clock_t, ::free, ::malloc, ::memcpy, ::memset, ::printf, ::ptrdiff_t, ::size_t;
using ::memcmp, ::strlen;

}  // namespace std
