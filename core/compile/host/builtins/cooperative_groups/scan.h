#pragma once

#include <cooperative_groups.h>

#define __CUBIND_OPERATION(__name, __result)                             \
  template <class _Value>                                                \
  struct __name {                                                        \
    _Value operator()(_Value __a, _Value __b) const { return __result; } \
  };

namespace cooperative_groups {

// clang-format off
__CUBIND_OPERATION(plus, __a + __b)
__CUBIND_OPERATION(less, __b < __a ? __b : __a)
__CUBIND_OPERATION(greater, __a < __b ? __b : __a)
__CUBIND_OPERATION(bit_and, __a & __b)
__CUBIND_OPERATION(bit_or, __a | __b)
__CUBIND_OPERATION(bit_xor, __a ^ __b)
// clang-format on

template <class _Value, class _Operation = plus<_Value>>
_Value inclusive_scan(const coalesced_group& __group, _Value __value, _Operation __operation = {}) {
  for (unsigned __step = 1; __step < __group.size(); __step *= 2) {
    const _Value __earlier = __group.shfl_up(__value, __step);
    if (__group.thread_rank() >= __step) __value = __operation(__earlier, __value);
  }
  return __value;
}

template <class _Value, class _Operation = plus<_Value>>
_Value exclusive_scan(const coalesced_group& __group, _Value __value, _Operation __operation = {}) {
  const _Value __earlier = __group.shfl_up(inclusive_scan(__group, __value, __operation), 1);
  return __group.thread_rank() == 0 ? _Value{} : __earlier;
}

}  // namespace cooperative_groups
