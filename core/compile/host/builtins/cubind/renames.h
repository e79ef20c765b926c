// Sends a source's uses of some standard names to libcu++. A library must not see these macros, so
// enter_library.h and leave_library.h include this file again. No include guard.

#undef apply
#undef forward_as_tuple
#undef make_tuple
#undef tie
#undef tuple
#undef tuple_cat
#if defined(__CUBIND_LIBCUDACXX_TUPLE) && defined(__CUDACC__)
#define apply __cubind_apply
#define forward_as_tuple __cubind_forward_as_tuple
#define make_tuple __cubind_make_tuple
#define tie __cubind_tie
#define tuple __cubind_tuple
#define tuple_cat __cubind_tuple_cat
#endif

#undef complex
#undef polar
#if defined(__CUBIND_LIBCUDACXX_COMPLEX) && defined(__CUDACC__)
#define complex __cubind_complex
#define polar __cubind_polar
#endif
