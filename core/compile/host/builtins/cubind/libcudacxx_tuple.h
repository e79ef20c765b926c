#pragma once

// Makes std::tuple libcu++'s, as it is under NVRTC: the host's own stores its members in the other order.

#include <cuda/std/tuple>
#include <tuple>
#include <utility>

#define __CUBIND_TUPLE_FUNCTION(name)                             \
  template <class... _A>                                          \
  constexpr decltype(auto) __cubind_##name(_A&&... __arguments) { \
    return ::cuda::std::name(static_cast<_A&&>(__arguments)...);  \
  }

namespace cuda::std {

template <class... _T>
using __cubind_tuple = tuple<_T...>;
__CUBIND_TUPLE_FUNCTION(apply)
__CUBIND_TUPLE_FUNCTION(forward_as_tuple)
__CUBIND_TUPLE_FUNCTION(make_tuple)
__CUBIND_TUPLE_FUNCTION(tie)
__CUBIND_TUPLE_FUNCTION(tuple_cat)

}  // namespace cuda::std

namespace std {

using ::cuda::std::__cubind_apply, ::cuda::std::__cubind_forward_as_tuple, ::cuda::std::__cubind_make_tuple;
using ::cuda::std::__cubind_tie, ::cuda::std::__cubind_tuple, ::cuda::std::__cubind_tuple_cat,
    ::cuda::std::get;

}  // namespace std

#define __CUBIND_LIBCUDACXX_TUPLE
#include <cubind/renames.h>
