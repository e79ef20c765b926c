#pragma once

#include <cubind/keywords.h>

// libcu++ brings in the system's <math.h>, so each declaration here must be able to stand beside that one's.
// That is why the C++ overloads are templates: the system's plain functions are then preferred.

namespace __cubind {

// A variable, since GCC cannot mangle the trait itself.
template <class A, class B>
constexpr bool kSame = __is_same(A, B);

template <class T, class Result = T>
using IfFloat = typename EnableIf<kSame<T, float>, Result>::Type;

template <class T, class Result = T>
using IfReal = typename EnableIf<kSame<T, float> || kSame<T, double>, Result>::Type;

}  // namespace __cubind

// `Result` and `parameters` are macros that take the type, float or double.
#define __CUBIND_LIBM(name, Result, parameters, arguments)      \
  extern "C" Result(double) name(parameters(double)) noexcept;  \
  extern "C" Result(float) name##f(parameters(float)) noexcept; \
  template <class T>                                            \
  __cubind::IfFloat<T, Result(T)> name(parameters(T)) {         \
    return name##f arguments;                                   \
  }

#define __CUBIND_REAL(T) T
#define __CUBIND_INT(T) int
#define __CUBIND_LONG(T) long
#define __CUBIND_LONG_LONG(T) long long
#define __CUBIND_VOID(T) void

#define __CUBIND_X(T) T x
#define __CUBIND_XY(T) T x, T y
#define __CUBIND_XYZ(T) T x, T y, T z
#define __CUBIND_XYZW(T) T x, T y, T z, T w
#define __CUBIND_X_INT(T) T x, int n
#define __CUBIND_X_LONG(T) T x, long n
#define __CUBIND_INT_X(T) int n, T x
#define __CUBIND_X_OUT(T) T x, T *out
#define __CUBIND_X_OUT_OUT(T) T x, T *first, T *second
#define __CUBIND_X_OUT_INT(T) T x, int *out
#define __CUBIND_XY_OUT_INT(T) T x, T y, int *out

#define __CUBIND_UNARY(name) __CUBIND_LIBM(name, __CUBIND_REAL, __CUBIND_X, (x))
#define __CUBIND_BINARY(name) __CUBIND_LIBM(name, __CUBIND_REAL, __CUBIND_XY, (x, y))

// clang-format off
#define __CUBIND_EACH_UNARY(X) \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(erf) X(erfc) X(exp) \
  X(exp2) X(expm1) X(fabs) X(floor) X(lgamma) X(log) X(log10) X(log1p) X(log2) X(logb) X(nearbyint) X(rint) \
  X(round) X(sin) X(sinh) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc)
#define __CUBIND_EACH_BINARY(X) \
  X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder)
// clang-format on

__CUBIND_EACH_UNARY(__CUBIND_UNARY)
__CUBIND_EACH_BINARY(__CUBIND_BINARY)
__CUBIND_UNARY(exp10)
__CUBIND_UNARY(j0)
__CUBIND_UNARY(j1)
__CUBIND_UNARY(y0)
__CUBIND_UNARY(y1)
__CUBIND_LIBM(jn, __CUBIND_REAL, __CUBIND_INT_X, (n, x))
__CUBIND_LIBM(yn, __CUBIND_REAL, __CUBIND_INT_X, (n, x))
__CUBIND_LIBM(fma, __CUBIND_REAL, __CUBIND_XYZ, (x, y, z))
__CUBIND_LIBM(ldexp, __CUBIND_REAL, __CUBIND_X_INT, (x, n))
__CUBIND_LIBM(scalbn, __CUBIND_REAL, __CUBIND_X_INT, (x, n))
__CUBIND_LIBM(scalbln, __CUBIND_REAL, __CUBIND_X_LONG, (x, n))
__CUBIND_LIBM(frexp, __CUBIND_REAL, __CUBIND_X_OUT_INT, (x, out))
__CUBIND_LIBM(modf, __CUBIND_REAL, __CUBIND_X_OUT, (x, out))
__CUBIND_LIBM(remquo, __CUBIND_REAL, __CUBIND_XY_OUT_INT, (x, y, out))
__CUBIND_LIBM(sincos, __CUBIND_VOID, __CUBIND_X_OUT_OUT, (x, first, second))
__CUBIND_LIBM(ilogb, __CUBIND_INT, __CUBIND_X, (x))
__CUBIND_LIBM(lrint, __CUBIND_LONG, __CUBIND_X, (x))
__CUBIND_LIBM(lround, __CUBIND_LONG, __CUBIND_X, (x))
__CUBIND_LIBM(llrint, __CUBIND_LONG_LONG, __CUBIND_X, (x))
__CUBIND_LIBM(llround, __CUBIND_LONG_LONG, __CUBIND_X, (x))

extern "C" {
double nan(const char* payload) noexcept;
float nanf(const char* payload) noexcept;
int abs(int x) noexcept;
long labs(long x) noexcept;
long long llabs(long long x) noexcept;
}

template <class T>
typename __cubind::EnableIf<__cubind::kSame<T, long> || __cubind::kSame<T, long long>, T>::Type abs(T x) {
  return llabs(x);
}

template <class T>
__cubind::IfReal<T> abs(T x) {
  return fabs(x);
}

template <class T>
__cubind::IfFloat<T> pow(T x, int n) {
  return powf(x, n);
}

#define __CUBIND_CLASSIFY(name)                   \
  template <class T>                              \
  constexpr __cubind::IfReal<T, bool> name(T x) { \
    return __builtin_##name(x);                   \
  }

__CUBIND_CLASSIFY(isfinite)
__CUBIND_CLASSIFY(isinf)
__CUBIND_CLASSIFY(isnan)
__CUBIND_CLASSIFY(signbit)

#define __CUBIND_MIN_MAX(Result, A, B)                                  \
  inline Result min(A a, B b) { return (Result)a < (Result)b ? a : b; } \
  inline Result max(A a, B b) { return (Result)a > (Result)b ? a : b; }

#define __CUBIND_INTEGER_MIN_MAX(T)                    \
  __CUBIND_MIN_MAX(T, T, T)                            \
  __CUBIND_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  __CUBIND_MIN_MAX(unsigned T, T, unsigned T)          \
  __CUBIND_MIN_MAX(unsigned T, unsigned T, T)

#define __CUBIND_REAL_MIN_MAX(A, B)                \
  inline auto min(A a, B b) { return fmin(a, b); } \
  inline auto max(A a, B b) { return fmax(a, b); }

#define __CUBIND_NAMED_MIN_MAX(prefix, T)              \
  inline T prefix##min(T a, T b) { return min(a, b); } \
  inline T prefix##max(T a, T b) { return max(a, b); }

__CUBIND_INTEGER_MIN_MAX(int)
__CUBIND_INTEGER_MIN_MAX(long)
__CUBIND_INTEGER_MIN_MAX(long long)
__CUBIND_REAL_MIN_MAX(float, float)
__CUBIND_REAL_MIN_MAX(double, double)
__CUBIND_REAL_MIN_MAX(float, double)
__CUBIND_REAL_MIN_MAX(double, float)
__CUBIND_NAMED_MIN_MAX(u, unsigned)
__CUBIND_NAMED_MIN_MAX(ll, long long)
__CUBIND_NAMED_MIN_MAX(ull, unsigned long long)
