#pragma once

// The toolkit's header is empty under a host compiler. This one follows the user's -D options, hence the
// reserved names.

#include <cubind/barriers.h>
#include <cubind/warp.h>

namespace __cubind {

/// The position of the set bit in `__lanes` that has `__rank` others below it.
inline unsigned __nth_lane(unsigned __lanes, unsigned __rank) {
  for (; __rank > 0; --__rank) __lanes &= __lanes - 1;
  return __builtin_ffs(__lanes) - 1;
}

inline unsigned __block_threads() { return blockDim.x * blockDim.y * blockDim.z; }

__attribute__((error("cubind: grid-wide barriers"))) void __sync_grid();

}  // namespace __cubind

namespace cooperative_groups {

/// Some lanes of one warp or, with no lanes, the block.
class thread_group {
 public:
  explicit thread_group(unsigned __mask = 0, unsigned __rank = 0, unsigned __count = 1)
      : __lanes(__mask), __meta_rank(__rank), __meta_size(__count) {}

  void sync() const { __lanes == 0 ? __syncthreads() : __syncwarp(__lanes); }
  unsigned num_threads() const {
    return __lanes == 0 ? __cubind::__block_threads() : __builtin_popcount(__lanes);
  }
  unsigned size() const { return num_threads(); }
  unsigned thread_rank() const {
    return __lanes == 0 ? __cubind::thread_rank()
                        : __builtin_popcount(__lanes & ((1U << __cubind::lane()) - 1));
  }

  unsigned __lanes;
  unsigned __meta_rank;
  unsigned __meta_size;
};

class thread_block : public thread_group {
 public:
  static void sync() { __syncthreads(); }
  static unsigned num_threads() { return __cubind::__block_threads(); }
  static unsigned size() { return num_threads(); }
  static unsigned thread_rank() { return __cubind::thread_rank(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

class grid_group {
 public:
  static bool is_valid() { return false; }
  static void sync() { __cubind::__sync_grid(); }
  static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + 1ULL * gridDim.y * blockIdx.z);
  }
  static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  static unsigned long long size() { return num_threads(); }
  static unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }
};

class coalesced_group : public thread_group {
 public:
  using thread_group::thread_group;

  unsigned meta_group_rank() const { return __meta_rank; }
  unsigned meta_group_size() const { return __meta_size; }

  template <class _Value>
  _Value shfl(_Value __value, unsigned __rank) const {
    const unsigned __source = __cubind::__nth_lane(__lanes, __rank % size());
    char* __bytes = reinterpret_cast<char*>(&__value);
    for (size_t __at = 0; __at < sizeof __value; __at += 8) {
      const size_t __count = sizeof __value - __at < 8 ? sizeof __value - __at : 8;
      unsigned long long __word = 0;
      __builtin_memcpy(&__word, __bytes + __at, __count);
      __word = __cubind::read_lane(__lanes, __word, __source);
      __builtin_memcpy(__bytes + __at, &__word, __count);
    }
    return __value;
  }

  template <class _Value>
  _Value shfl_up(_Value __value, unsigned __delta) const {
    return __shfl_if_inside(__value, thread_rank() - __delta);
  }

  template <class _Value>
  _Value shfl_down(_Value __value, unsigned __delta) const {
    return __shfl_if_inside(__value, thread_rank() + __delta);
  }

  template <class _Value>
  _Value shfl_xor(_Value __value, unsigned __flipped) const {
    return __shfl_if_inside(__value, thread_rank() ^ __flipped);
  }

  int any(int __vote) const { return __any_sync(__lanes, __vote); }
  int all(int __vote) const { return __all_sync(__lanes, __vote); }
  unsigned ballot(int __vote) const { return __ranks_of(__ballot_sync(__lanes, __vote)); }

  template <class _Value>
  unsigned match_any(_Value __value) const {
    return __ranks_of(__match_any_sync(__lanes, __value));
  }

  template <class _Value>
  unsigned match_all(_Value __value, int& __equal) const {
    return __ranks_of(__match_all_sync(__lanes, __value, &__equal));
  }

 private:
  template <class _Value>
  _Value __shfl_if_inside(_Value __value, unsigned __rank) const {
    return shfl(__value, __rank < size() ? __rank : thread_rank());
  }

  unsigned __ranks_of(unsigned __mask) const {
    unsigned __ranks = 0;
    for (unsigned __rank = 0; __rank < size(); ++__rank) {
      __ranks |= (__mask >> __cubind::__nth_lane(__lanes, __rank) & 1) << __rank;
    }
    return __ranks;
  }
};

template <unsigned _Size, class _Parent = void>
class thread_block_tile : public coalesced_group {
  static_assert(_Size <= warpSize, "the host device has no tiles larger than a warp");

 public:
  explicit thread_block_tile(const coalesced_group& __group) : coalesced_group(__group) {}
  template <class _Other>
  thread_block_tile(const thread_block_tile<_Size, _Other>& __tile) : coalesced_group(__tile) {}

  static constexpr unsigned num_threads() { return _Size; }
  static constexpr unsigned size() { return _Size; }
};

inline thread_block this_thread_block() { return thread_block(); }
inline grid_group this_grid() { return grid_group(); }
inline coalesced_group coalesced_threads(unsigned __site = __builtin_LINE()) {
  return coalesced_group(__activemask(__site));
}

inline coalesced_group tiled_partition(const thread_group& __parent, unsigned __size) {
  const bool __is_block = __parent.__lanes == 0;
  const unsigned __first = (__is_block ? __cubind::lane() : __parent.thread_rank()) / __size * __size;
  unsigned __rest = __is_block ? ~0U : __parent.__lanes;
  unsigned __mask = 0;
  for (unsigned __rank = 0; __rank < __first + __size; ++__rank, __rest &= __rest - 1) {
    if (__rank >= __first) __mask |= __rest & -__rest;
  }
  return coalesced_group(__mask, __parent.thread_rank() / __size, (__parent.size() + __size - 1) / __size);
}

template <unsigned _Size, class _Parent>
thread_block_tile<_Size, _Parent> tiled_partition(const _Parent& __parent) {
  return thread_block_tile<_Size, _Parent>(tiled_partition(__parent, _Size));
}

inline thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

template <class _Label>
coalesced_group labeled_partition(const coalesced_group& __parent, _Label __label) {
  return coalesced_group(__match_any_sync(__parent.__lanes, __label));
}

inline coalesced_group binary_partition(const coalesced_group& __parent, bool __side) {
  return labeled_partition(__parent, __side);
}

template <class _Group>
void sync(const _Group& __group) {
  __group.sync();
}

template <class _Group>
auto thread_rank(const _Group& __group) {
  return __group.thread_rank();
}

template <class _Group>
auto group_size(const _Group& __group) {
  return __group.size();
}

}  // namespace cooperative_groups
