#pragma once

// What cuda_fp16.h and cuda_bf16.h declare only for a GPU, computed in a wider type and then rounded.

#define __CUBIND_HALF_UNARY(name, Half, Pair, expression) \
  inline Half h##name(Half value) {                       \
    const float x = __cubind::widen(value);               \
    return Half(expression);                              \
  }                                                       \
  inline Pair h2##name(Pair value) { return {h##name(value.x), h##name(value.y)}; }

#define __CUBIND_HALF_FMA(suffix, Half, Pair, expression)                                     \
  inline Half __hfma##suffix(Half a, Half b, Half c) {                                        \
    const double x = fma(double{__cubind::widen(a)}, __cubind::widen(b), __cubind::widen(c)); \
    return Half(expression);                                                                  \
  }                                                                                           \
  inline Pair __hfma2##suffix(Pair a, Pair b, Pair c) {                                       \
    return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};                    \
  }

#define __CUBIND_HALF_TO_INTEGER(name, Half)                            \
  inline auto name##_rn(Half value) { return name##_rz(hrint(value)); } \
  inline auto name##_ru(Half value) { return name##_rz(hceil(value)); } \
  inline auto name##_rd(Half value) { return name##_rz(hfloor(value)); }

#define __CUBIND_HALF_MATH(prefix, Half, Pair)                     \
  namespace __cubind {                                             \
  inline float widen(Half value) { return prefix##2float(value); } \
  }                                                                \
  __CUBIND_HALF_UNARY(ceil, Half, Pair, ceilf(x))                  \
  __CUBIND_HALF_UNARY(cos, Half, Pair, cosf(x))                    \
  __CUBIND_HALF_UNARY(exp, Half, Pair, expf(x))                    \
  __CUBIND_HALF_UNARY(exp10, Half, Pair, exp10f(x))                \
  __CUBIND_HALF_UNARY(exp2, Half, Pair, exp2f(x))                  \
  __CUBIND_HALF_UNARY(floor, Half, Pair, floorf(x))                \
  __CUBIND_HALF_UNARY(log, Half, Pair, logf(x))                    \
  __CUBIND_HALF_UNARY(log10, Half, Pair, log10f(x))                \
  __CUBIND_HALF_UNARY(log2, Half, Pair, log2f(x))                  \
  __CUBIND_HALF_UNARY(rcp, Half, Pair, 1 / x)                      \
  __CUBIND_HALF_UNARY(rint, Half, Pair, rintf(x))                  \
  __CUBIND_HALF_UNARY(rsqrt, Half, Pair, rsqrtf(x))                \
  __CUBIND_HALF_UNARY(sin, Half, Pair, sinf(x))                    \
  __CUBIND_HALF_UNARY(sqrt, Half, Pair, sqrtf(x))                  \
  __CUBIND_HALF_UNARY(tanh, Half, Pair, tanhf(x))                  \
  __CUBIND_HALF_UNARY(tanh_approx, Half, Pair, tanhf(x))           \
  __CUBIND_HALF_UNARY(trunc, Half, Pair, truncf(x))                \
  __CUBIND_HALF_FMA(, Half, Pair, x)                               \
  __CUBIND_HALF_FMA(_relu, Half, Pair, x < 0 ? 0 : x)              \
  __CUBIND_HALF_FMA(_sat, Half, Pair, x > 0 ? fmin(x, 1.0) : 0)    \
  __CUBIND_HALF_TO_INTEGER(prefix##2short, Half)                   \
  __CUBIND_HALF_TO_INTEGER(prefix##2ushort, Half)                  \
  __CUBIND_HALF_TO_INTEGER(prefix##2int, Half)                     \
  __CUBIND_HALF_TO_INTEGER(prefix##2uint, Half)                    \
  __CUBIND_HALF_TO_INTEGER(prefix##2ll, Half)                      \
  __CUBIND_HALF_TO_INTEGER(prefix##2ull, Half)
