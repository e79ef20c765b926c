#pragma once

#include <cubind/keywords.h>

// These stand in for the toolkit's headers, which a machine with only NVRTC lacks.
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__
#define __VECTOR_FUNCTIONS_HPP__
#define __NV_SILENCE_DEPRECATION_BEGIN
#define __NV_SILENCE_DEPRECATION_END

#define __CUBIND_VECTOR4(Name, T, alignment) \
  struct __align__(alignment) Name {         \
    T x, y, z, w;                            \
  };                                         \
  constexpr Name make_##Name(T x, T y, T z, T w) { return {x, y, z, w}; }

#define __CUBIND_VECTORS(name, T)                                       \
  struct name##1 { T x; };                                              \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                  \
  struct name##3 { T x, y, z; };                                        \
  constexpr name##1 make_##name##1(T x) { return {x}; }                 \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  __CUBIND_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define __CUBIND_WIDE_VECTORS(name, T) \
  __CUBIND_VECTORS(name, T)            \
  __CUBIND_VECTOR4(name##4_16a, T, 16) \
  __CUBIND_VECTOR4(name##4_32a, T, 32)

__CUBIND_VECTORS(char, signed char)
__CUBIND_VECTORS(uchar, unsigned char)
__CUBIND_VECTORS(short, short)
__CUBIND_VECTORS(ushort, unsigned short)
__CUBIND_VECTORS(int, int)
__CUBIND_VECTORS(uint, unsigned)
__CUBIND_VECTORS(float, float)
__CUBIND_WIDE_VECTORS(long, long)
__CUBIND_WIDE_VECTORS(ulong, unsigned long)
__CUBIND_WIDE_VECTORS(longlong, long long)
__CUBIND_WIDE_VECTORS(ulonglong, unsigned long long)
__CUBIND_WIDE_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1) : x(vx), y(vy), z(vz) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
