// No include guard: each inclusion follows NDEBUG as it then is.

#include <cubind/faults.h>

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) \
  ((__VA_ARGS__) ? (void)0 : ::__cubind::fault("assertion failed", #__VA_ARGS__, __FILE__, __LINE__))
#endif
