#pragma once

#include <cubind/math.h>
#include <cubind/thread.h>

// The intrinsics whose names end in _rn, _rz, _ru and _rd.

namespace __cubind {

using cubind_host_abi::Rounding;

/// Converts a whole number as a GPU does: to the nearest integer that exists.
template <class Integer>
Integer saturate(double x) {
  constexpr bool kSigned = Integer(-1) < 0;
  constexpr Integer kMax = ~0ULL >> (64 - 8 * sizeof(Integer) + kSigned);
  constexpr Integer kMin = ~kMax;
  if (x != x) return sizeof(Integer) == 8 ? Integer(1ULL << 63) : 0;
  return x >= double(kMax) ? kMax : x <= double(kMin) ? kMin : Integer(x);
}

}  // namespace __cubind

// The operand and the result are volatile, so that the operation stays between the two changes of mode.
#define __CUBIND_DIRECTED(name, mode, Result, T, parameters, expression) \
  inline Result name(parameters(volatile T)) {                           \
    __cubind::services->set_rounding(__cubind::Rounding::mode);          \
    const volatile Result result = expression;                           \
    __cubind::services->set_rounding(__cubind::Rounding::Nearest);       \
    return result;                                                       \
  }

#define __CUBIND_ROUNDED(name, Result, T, parameters, expression)             \
  inline Result name##_rn(parameters(T)) { return expression; }               \
  __CUBIND_DIRECTED(name##_rz, TowardZero, Result, T, parameters, expression) \
  __CUBIND_DIRECTED(name##_ru, Up, Result, T, parameters, expression)         \
  __CUBIND_DIRECTED(name##_rd, Down, Result, T, parameters, expression)

#define __CUBIND_ARITHMETIC(prefix, T)                        \
  __CUBIND_ROUNDED(prefix##add, T, T, __CUBIND_XY, x + y)     \
  __CUBIND_ROUNDED(prefix##sub, T, T, __CUBIND_XY, x - y)     \
  __CUBIND_ROUNDED(prefix##mul, T, T, __CUBIND_XY, (x) * (y)) \
  __CUBIND_ROUNDED(prefix##div, T, T, __CUBIND_XY, x / y)     \
  __CUBIND_ROUNDED(prefix##rcp, T, T, __CUBIND_X, 1 / x)      \
  __CUBIND_ROUNDED(prefix##sqrt, T, T, __CUBIND_X, sqrt(x))

#define __CUBIND_TO_INTEGER(name, Integer, Real)                                     \
  inline Integer name##_rn(Real x) { return __cubind::saturate<Integer>(rint(x)); }  \
  inline Integer name##_rz(Real x) { return __cubind::saturate<Integer>(trunc(x)); } \
  inline Integer name##_ru(Real x) { return __cubind::saturate<Integer>(ceil(x)); }  \
  inline Integer name##_rd(Real x) { return __cubind::saturate<Integer>(floor(x)); }

#define __CUBIND_CONVERSIONS(name, Integer)                         \
  __CUBIND_TO_INTEGER(__float2##name, Integer, float)               \
  __CUBIND_TO_INTEGER(__double2##name, Integer, double)             \
  __CUBIND_ROUNDED(__##name##2float, float, Integer, __CUBIND_X, x) \
  __CUBIND_ROUNDED(__##name##2double, double, Integer, __CUBIND_X, x)

__CUBIND_ARITHMETIC(__f, float)
__CUBIND_ARITHMETIC(__d, double)
__CUBIND_ROUNDED(__fmaf, float, float, __CUBIND_XYZ, fmaf(x, y, z))
__CUBIND_ROUNDED(__fma, double, double, __CUBIND_XYZ, fma(x, y, z))
__CUBIND_ROUNDED(__double2float, float, double, __CUBIND_X, x)
__CUBIND_CONVERSIONS(int, int)
__CUBIND_CONVERSIONS(uint, unsigned)
__CUBIND_CONVERSIONS(ll, long long)
__CUBIND_CONVERSIONS(ull, unsigned long long)
