#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>

#include "runtime/handles.h"

namespace cubind {

class Device;

/// Named data that outlives every handle to it. The first thread to ask for a name gets a claim on it, makes
/// the data and stores it. Other threads that ask meanwhile wait, so the data is made once.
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

/// Ends a claim with a buffer or jagged array of that device, or with nothing if `data` is 0.
void store_data(Device& device, const std::string& name, Handle data);

}  // namespace cubind
