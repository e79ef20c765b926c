#pragma once

#include <cooperative_groups/scan.h>

namespace cooperative_groups {

template <class _Value, class _Operation>
_Value reduce(const coalesced_group& __group, _Value __value, _Operation __operation) {
  return __group.shfl(inclusive_scan(__group, __value, __operation), __group.size() - 1);
}

}  // namespace cooperative_groups
