#pragma once

#include <mutex>

#ifdef __SANITIZE_THREAD__
#define SCRIPTED_ANNOTATIONS(X) X(Sync) X(Reads) X(Writes)
#else
#define SCRIPTED_ANNOTATIONS(X)
#endif

#define SCRIPTED_DECLARE(what)                                   \
  extern "C" void AnnotateIgnore##what##Begin(const char*, int); \
  extern "C" void AnnotateIgnore##what##End(const char*, int);
#define SCRIPTED_BEGIN(what) AnnotateIgnore##what##Begin(__FILE__, __LINE__);
#define SCRIPTED_END(what) AnnotateIgnore##what##End(__FILE__, __LINE__);

#pragma GCC visibility push(default)
SCRIPTED_ANNOTATIONS(SCRIPTED_DECLARE)
#pragma GCC visibility pop

namespace scripted {

/// Holds the driver's lock. ThreadSanitizer must not see it: it would order every two calls, and so hide the
/// library's races.
class Turn {
 public:
  Turn() {
    SCRIPTED_ANNOTATIONS(SCRIPTED_BEGIN)
    mutex_.lock();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    mutex_.unlock();
    SCRIPTED_ANNOTATIONS(SCRIPTED_END)
  }

 private:
  static inline std::mutex mutex_;
};

}  // namespace scripted
