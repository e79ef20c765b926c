#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>

#include "runtime/handles.h"

namespace cubind {

/// Named data that outlives every handle to it.
class PersistentStore {
 public:
  /// A new handle to the data; or 0, and the caller must `store`. Waits while another thread makes it.
  Handle claim(const std::string& name);
  /// Ends a claim. A null object stores nothing.
  void store(const std::string& name, HandleKind kind, std::shared_ptr<const void> object);
  void forget(const std::string& name);

 private:
  struct Entry {
    std::uint64_t maker = 0;  ///< A `thread_serial`.
    HandleKind kind = HandleKind::None;
    std::shared_ptr<const void> object;  ///< Null while it is being made.
  };

  std::mutex mutex_;
  std::condition_variable settled_;
  std::map<std::string, Entry> entries_;
};

}  // namespace cubind
