#include "backend/cuda/faults.h"

#include <map>
#include <set>
#include <vector>

#include "base/text.h"
#include "platform/files.h"

namespace cubind {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<CUcontext, FaultLog> logs;
  std::set<std::string> names;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace

FaultLog& FaultLog::of(CUcontext context) {
  const std::scoped_lock lock(registry().mutex);
  return registry().logs[context];
}

const char* FaultLog::lasting(const std::string& name) {
  const std::scoped_lock lock(registry().mutex);
  return registry().names.insert(name).first->c_str();
}

bool FaultLog::launches_wait() {
  static const bool wanted = environment_variable("CUBIND_SYNC").value_or("0") != "0";
  return wanted;
}

void FaultLog::move_to_front(const char* name) {
  // If two threads launch at once, one name may be lost. That only makes a fault's message less complete,
  // while a lock would slow every launch.
  const char* carried = name;
  for (std::atomic<const char*>& entry : recent_) {
    const char* displaced = entry.load(std::memory_order_relaxed);
    entry.store(carried, std::memory_order_relaxed);
    if (displaced == name) return;
    carried = displaced;
  }
}

std::string FaultLog::report(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (!message_.empty()) return message_;
  std::vector<std::string> names;
  for (const std::atomic<const char*>& entry : recent_) {
    if (const char* name = entry.load(std::memory_order_relaxed)) names.push_back(cat(name, "()"));
  }
  if (names.empty()) {
    message_ = cat("a kernel that cubind did not launch failed on the GPU: ", cause);
  } else if (launches_wait()) {
    message_ = cat(names[0], " failed on the GPU: ", cause);
  } else {
    message_ = cat("a kernel failed on the GPU: ", cause, ". The latest launches, newest first, were ",
                   join(names), "; set CUBIND_SYNC=1 to find the one");
  }
  return message_ += ". This process cannot use that GPU again";
}

}  // namespace cubind
