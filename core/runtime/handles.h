// The handle table. The C API hands out numbers in place of pointers, so that a released, invented or
// mistaken handle gets an error and cannot crash the process. Each handle is an index into a table of slots,
// with the slot's generation and kind. A launch looks up several, so a lookup takes no lock: it adds one to
// the slot's count of uses. A release only marks the slot, and whichever use ends last lets go of the object.
// No handle is ever issued twice.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace cubind {

/// Kind (8 bits), generation (24 bits), index (32 bits). A built-in type has only an index.
using Handle = std::uint64_t;

enum class HandleKind : std::uint8_t {
  None,
  Type,
  Device,
  Program,
  Module,
  Symbol,
  Buffer,
  Jagged,
  Snapshot,
  Kernel,
  Launch,
  Graph,
  Stream,
  Event,
  Pinned,
};

inline HandleKind kind_of(Handle handle) { return static_cast<HandleKind>(handle >> 56); }

struct HandleSlot {
  /// The upper half of the handle, then a bit for "not released", then the number of uses under way.
  std::atomic<std::uint64_t> state{0};
  std::shared_ptr<const void> object;
  std::uint32_t index = 0;
};

Handle issue_handle(HandleKind kind, std::shared_ptr<const void> object);
void release_handle(Handle handle);
Handle retain_handle(Handle handle);

/// The object outlives a release from another thread until `end_use`.
HandleSlot& begin_use(Handle handle, HandleKind kind);
void end_use(HandleSlot& slot) noexcept;

template <class T>
Handle issue(std::shared_ptr<T> object) {
  return issue_handle(T::kKind, std::move(object));
}

/// The object behind a handle, for the length of a call.
template <class T>
class Use {
 public:
  Use() = default;
  explicit Use(Handle handle) : slot_(&begin_use(handle, T::kKind)) {}
  Use(Use&& other) noexcept : slot_(std::exchange(other.slot_, nullptr)) {}
  Use& operator=(Use&& other) noexcept {
    std::swap(slot_, other.slot_);
    return *this;
  }
  ~Use() {
    if (slot_ != nullptr) end_use(*slot_);
  }

  /// Holds nothing for a handle of 0.
  static Use optional(Handle handle) { return handle == 0 ? Use() : Use(handle); }

  [[nodiscard]] T* get() const { return slot_ == nullptr ? nullptr : &**this; }
  T& operator*() const { return *static_cast<T*>(const_cast<void*>(slot_->object.get())); }
  T* operator->() const { return &**this; }
  [[nodiscard]] std::shared_ptr<T> share() const {
    return slot_ == nullptr ? nullptr : std::shared_ptr<T>(slot_->object, get());
  }

 private:
  HandleSlot* slot_ = nullptr;
};

}  // namespace cubind
