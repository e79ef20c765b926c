#pragma once

#include <cubind/thread.h>

namespace __cubind {

/// Waits for the lanes in a mask, and holds the value that each of them gave.
struct Exchange {
  unsigned long long values[warpSize];
  unsigned lanes;

  Exchange(unsigned mask, unsigned long long value) : lanes(services->exchange(mask, value, values)) {}

  unsigned lanes_with(unsigned long long value) const {
    unsigned found = 0;
    for (int i = 0; i < warpSize; ++i) found |= unsigned{values[i] == value} << i;
    return found & lanes;
  }
};

template <class T>
unsigned long long to_bits(const T& value) {
  static_assert(sizeof value <= 8, "a warp exchanges at most 8 bytes at once");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T read_lane(unsigned mask, T value, unsigned source) {
  const Exchange exchange(mask, to_bits(value));
  __builtin_memcpy(&value, &exchange.values[source % warpSize], sizeof value);
  return value;
}

}  // namespace __cubind

inline void __syncwarp(unsigned mask = ~0U) { __cubind::Exchange(mask, 0); }
inline unsigned __activemask(unsigned site = __builtin_LINE()) { return __cubind::services->converge(site); }

inline unsigned __ballot_sync(unsigned mask, int vote) {
  return __cubind::Exchange(mask, vote != 0).lanes_with(1);
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote == 0) == 0; }

inline int __uni_sync(unsigned mask, int vote) {
  const __cubind::Exchange exchange(mask, vote != 0);
  return exchange.lanes_with(vote != 0) == exchange.lanes;
}

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  return __cubind::Exchange(mask, __cubind::to_bits(value)).lanes_with(__cubind::to_bits(value));
}

template <class T>
unsigned __match_all_sync(unsigned mask, T value, int* all_equal) {
  const __cubind::Exchange exchange(mask, __cubind::to_bits(value));
  *all_equal = exchange.lanes_with(__cubind::to_bits(value)) == exchange.lanes;
  return *all_equal ? mask : 0;
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return __cubind::read_lane(mask, value, (__cubind::lane() & -width) | (source & (width - 1)));
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned lane = __cubind::lane();
  delta %= warpSize;
  return __cubind::read_lane(mask, value, (lane & (width - 1)) >= delta ? lane - delta : lane);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned lane = __cubind::lane();
  delta %= warpSize;
  return __cubind::read_lane(mask, value, (lane & (width - 1)) + delta < width ? lane + delta : lane);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = warpSize) {
  const unsigned lane = __cubind::lane();
  const unsigned source = (lane ^ flipped) % warpSize;
  // A lane may read from an earlier group of `width` lanes, but not from a later one.
  return __cubind::read_lane(mask, value, source <= (lane | (width - 1)) ? source : lane);
}
