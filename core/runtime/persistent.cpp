#include "runtime/persistent.h"

#include "base/error.h"
#include "platform/lifecycle.h"

namespace cubind {

Handle PersistentStore::claim(const std::string& name) {
  std::unique_lock lock(mutex_);
  for (;; settled_.wait(lock)) {
    const auto [entry, added] = entries_.try_emplace(name, Entry{thread_serial()});
    if (added) return 0;
    if (entry->second.object) return issue_handle(entry->second.kind, entry->second.object);
    if (entry->second.maker == thread_serial()) {
      fail(Status::InvalidArgument, "the persistent data '", name,
           "' was asked for by the code that makes it");
    }
  }
}

void PersistentStore::store(const std::string& name, HandleKind kind, std::shared_ptr<const void> object) {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(name);
  if (entry == entries_.end() || entry->second.object) {
    fail(Status::InvalidArgument, "the persistent name '", name,
         "' is not claimed, so nothing can be stored there");
  }
  if (object) {
    entry->second = {{}, kind, std::move(object)};
  } else {
    entries_.erase(entry);
  }
  settled_.notify_all();
}

void PersistentStore::forget(const std::string& name) {
  std::shared_ptr<const void> dropped;
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(name);
  if (entry == entries_.end() || !entry->second.object) {
    std::vector<std::string> known;
    for (const auto& [other, stored] : entries_) {
      if (stored.object) known.push_back(other);
    }
    fail(Status::NotFound, "no persistent data is called '", name, "'.", suggest(name, known));
  }
  dropped = std::move(entry->second.object);
  entries_.erase(entry);
}

}  // namespace cubind
