#pragma once

#include <cubind/math.h>

// The functions that CUDA adds to the C library's, computed in double precision.

namespace __cubind {

constexpr double kPi = 3.14159265358979323846;
constexpr double kSqrt2 = 1.41421356237309504880;

// Reducing before multiplying makes whole and half turns exact.
inline double sin_pi(double x) {
  const double turn = remainder(x, 2.0);
  return sin(kPi * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
}

/// The x from 0 to 28 at which a function that rises (or falls) there takes `y`, by bisection.
inline double invert(double (*function)(double), double y, bool rises) {
  double low = 0;
  double high = 28;
  for (double middle = 14; low < middle && middle < high; middle = (low + high) / 2) {
    ((function(middle) < y) == rises ? low : high) = middle;
  }
  return low;
}

inline double inverse_erfc(double y) {
  if (!(y >= 0 && y <= 2)) return __builtin_nan("");
  const double tail = fmin(y, 2 - y);
  const double x = tail == 0    ? __builtin_inf()
                   : tail < 0.5 ? invert(erfc, tail, false)
                                : invert(erf, 1 - tail, true);
  return y > 1 ? -x : x;
}

// Beyond 25, exp overflows where erfc underflows, and a continued fraction has converged.
inline double scaled_erfc(double x) {
  if (x < 25) return exp(x * x) * erfc(x);
  double fraction = x;
  for (int k = 12; k > 0; --k) fraction = x + k / (2 * fraction);
  return 1 / (sqrt(kPi) * fraction);
}

inline double bessel_i(int order, double x) {
  double term = order == 0 ? 1 : x / 2;
  double sum = 0;
  for (int k = 1; isfinite(sum) && sum + term != sum; ++k) {
    sum += term;
    term *= x * x / (4.0 * k * (k + order));
  }
  return sum;
}

template <class T>
double length(int count, const T* values) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum = hypot(sum, double{values[i]});
  return sum;
}

}  // namespace __cubind

// C linkage, since newer C libraries declare some of these.
#define __CUBIND_SPECIAL(name, parameters, ...)                                       \
  extern "C" inline double name(parameters(double)) noexcept { return __VA_ARGS__; }  \
  extern "C" inline float name##f(parameters(float)) noexcept { return __VA_ARGS__; } \
  template <class T>                                                                  \
  __cubind::IfFloat<T> name(parameters(T)) {                                          \
    return __VA_ARGS__;                                                               \
  }

#define __CUBIND_COUNTED(T) int count, const T *values

__CUBIND_SPECIAL(rsqrt, __CUBIND_X, 1 / sqrt(double{x}))
__CUBIND_SPECIAL(rcbrt, __CUBIND_X, 1 / cbrt(double{x}))
__CUBIND_SPECIAL(rhypot, __CUBIND_XY, 1 / hypot(double{x}, y))
__CUBIND_SPECIAL(sinpi, __CUBIND_X, __cubind::sin_pi(x))
__CUBIND_SPECIAL(cospi, __CUBIND_X, __cubind::sin_pi(0.5 - fabs(remainder(x, 2.0))))
__CUBIND_SPECIAL(erfcinv, __CUBIND_X, __cubind::inverse_erfc(x))
__CUBIND_SPECIAL(erfinv, __CUBIND_X,
                 copysign(fabs(x) < 0.5 ? __cubind::invert(erf, fabs(x), true) : erfcinv(1.0 - fabs(x)), x))
__CUBIND_SPECIAL(erfcx, __CUBIND_X, __cubind::scaled_erfc(x))
__CUBIND_SPECIAL(normcdf, __CUBIND_X, erfc(-x / __cubind::kSqrt2) / 2)
__CUBIND_SPECIAL(normcdfinv, __CUBIND_X, -__cubind::kSqrt2* erfcinv(2.0 * x))
__CUBIND_SPECIAL(cyl_bessel_i0, __CUBIND_X, __cubind::bessel_i(0, x))
__CUBIND_SPECIAL(cyl_bessel_i1, __CUBIND_X, __cubind::bessel_i(1, x))
__CUBIND_SPECIAL(norm3d, __CUBIND_XYZ, hypot(hypot(double{x}, y), z))
__CUBIND_SPECIAL(norm4d, __CUBIND_XYZW, hypot(hypot(double{x}, y), hypot(double{z}, w)))
__CUBIND_SPECIAL(rnorm3d, __CUBIND_XYZ, 1 / norm3d(double{x}, y, z))
__CUBIND_SPECIAL(rnorm4d, __CUBIND_XYZW, 1 / norm4d(double{x}, y, z, w))
__CUBIND_SPECIAL(norm, __CUBIND_COUNTED, __cubind::length(count, values))
__CUBIND_SPECIAL(rnorm, __CUBIND_COUNTED, 1 / __cubind::length(count, values))
__CUBIND_SPECIAL(fdivide, __CUBIND_XY, x / y)

template <class T>
void sincospi(__cubind::Given<T> x, T* sine, T* cosine) {
  *sine = sinpi(x);
  *cosine = cospi(x);
}

inline void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }
