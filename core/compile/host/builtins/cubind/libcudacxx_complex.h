#pragma once

// Makes std::complex libcu++'s, as it is under NVRTC: the host's own has half the alignment, which moves it
// within a struct.

#include <complex>
#include <cuda/std/complex>

namespace cuda::std {

template <class _T>
using __cubind_complex = complex<_T>;

}  // namespace cuda::std

// A using-declaration would also bring in libcu++'s overloads for real numbers, and those are ambiguous.
// Being variadic, this one gives way to libcu++'s where both are found.
#define __CUBIND_COMPLEX_FUNCTION(name)                                \
  template <class _T, class... _Rest>                                  \
  auto name(const __cubind_complex<_T>& __z, const _Rest&... __rest) { \
    return ::cuda::std::name(__z, __rest...);                          \
  }

namespace std {

using ::cuda::std::__cubind_complex;

// clang-format off
#define __CUBIND_EACH_COMPLEX_FUNCTION(X) \
  X(abs) X(acos) X(acosh) X(arg) X(asin) X(asinh) X(atan) X(atanh) X(conj) X(cos) X(cosh) X(exp) X(imag) X(log) \
  X(log10) X(norm) X(pow) X(proj) X(real) X(sin) X(sinh) X(sqrt) X(tan) X(tanh)
// clang-format on

__CUBIND_EACH_COMPLEX_FUNCTION(__CUBIND_COMPLEX_FUNCTION)

template <class _T, class... _None>
auto pow(const _T& __x, const __cubind_complex<_T>& __z, _None...) {
  return ::cuda::std::pow(__x, __z);
}

}  // namespace std

namespace cuda::std {

template <class _T>
complex<_T> __cubind_polar(const _T& __radius, const _T& __angle = _T()) {
  return polar(__radius, __angle);
}

}  // namespace cuda::std

namespace std {
using ::cuda::std::__cubind_polar;
}

#define __CUBIND_LIBCUDACXX_COMPLEX
#include <cubind/renames.h>
