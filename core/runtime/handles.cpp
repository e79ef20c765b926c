#include "runtime/handles.h"

#include <array>
#include <mutex>
#include <vector>

#include "base/error.h"

namespace cubind {
namespace {

constexpr std::uint64_t kLive = std::uint64_t{1} << 31;
constexpr std::uint64_t kLowHalf = 0xFFFFFFFF;
constexpr std::uint64_t kLastGeneration = 0xFFFFFF;
constexpr std::uint32_t kPageSlots = 4096;
constexpr std::uint32_t kPages = 65536;

constexpr std::array kKindNames = {
    "",         "type",   "device",       "program", "module", "symbol", "buffer",      "jagged array",
    "snapshot", "kernel", "bound launch", "graph",   "stream", "event",  "pinned block"};

// Pages are never moved or freed, so a lookup needs no lock.
std::array<std::atomic<HandleSlot*>, kPages> pages;

struct FreeSlots {
  std::mutex mutex;
  std::vector<HandleSlot*> slots;
  std::uint32_t page_count = 0;
};

FreeSlots& free_slots() {
  static auto* const instance = new FreeSlots;
  return *instance;
}

std::uint64_t generation(std::uint64_t state) { return (state >> 32) & kLastGeneration; }

HandleSlot& take_slot() {
  FreeSlots& free = free_slots();
  const std::scoped_lock lock(free.mutex);
  if (free.slots.empty()) {
    if (free.page_count == kPages) fail(Status::OutOfMemory, "there are too many live handles: release some");
    // With room for every slot, giving one back cannot fail.
    const std::size_t total = std::size_t{free.page_count + 1} * kPageSlots;
    if (free.slots.capacity() < total) free.slots.reserve(2 * total);
    auto* page = new HandleSlot[kPageSlots];
    for (std::uint32_t i = kPageSlots; i-- > 0;) {
      page[i].index = free.page_count * kPageSlots + i;
      free.slots.push_back(&page[i]);
    }
    pages[free.page_count++].store(page, std::memory_order_release);
  }
  HandleSlot* slot = free.slots.back();
  free.slots.pop_back();
  return *slot;
}

[[noreturn]] void refuse_handle(Handle handle, HandleKind wanted) {
  const auto kind = static_cast<std::size_t>(kind_of(handle));
  const std::string name = kKindNames[static_cast<std::size_t>(wanted)];
  const std::string expected = name.empty() ? "" : cat("expected a handle of kind '", name, "', but ");
  if (handle == 0) fail(Status::InvalidHandle, expected, "got 0, which a released or unset one holds");
  if (kind == 0 || kind >= kKindNames.size())
    fail(Status::InvalidHandle, expected, hex(handle), " is no handle");
  if (kind_of(handle) != wanted)
    fail(Status::InvalidHandle, expected, "got one of kind '", kKindNames[kind], "'");
  fail(Status::InvalidHandle, "the ", name, " (handle ", hex(handle), ") was released, or never existed");
}

/// Adds `change` to the state of a live handle's slot.
HandleSlot& change_state(Handle handle, HandleKind kind, std::uint64_t change) {
  const std::uint64_t index = handle & kLowHalf;
  HandleSlot* page =
      index / kPageSlots < kPages ? pages[index / kPageSlots].load(std::memory_order_acquire) : nullptr;
  if (page == nullptr || kind_of(handle) != kind) refuse_handle(handle, kind);
  HandleSlot& slot = page[index % kPageSlots];
  std::uint64_t state = slot.state.load(std::memory_order_relaxed);
  do {
    if ((state & ~(kLive - 1)) != ((handle & ~kLowHalf) | kLive)) refuse_handle(handle, kind);
  } while (!slot.state.compare_exchange_weak(state, state + change, std::memory_order_acq_rel));
  return slot;
}

HandleKind claimed_kind(Handle handle) {
  return static_cast<std::size_t>(kind_of(handle)) < kKindNames.size() ? kind_of(handle) : HandleKind::None;
}

}  // namespace

Handle issue_handle(HandleKind kind, std::shared_ptr<const void> object) {
  HandleSlot& slot = take_slot();
  slot.object = std::move(object);
  const std::uint64_t upper = std::uint64_t{static_cast<std::uint8_t>(kind)} << 56 |
                              (generation(slot.state.load(std::memory_order_relaxed)) + 1) << 32;
  slot.state.store(upper | kLive, std::memory_order_release);
  return upper | slot.index;
}

HandleSlot& begin_use(Handle handle, HandleKind kind) { return change_state(handle, kind, 1); }

void end_use(HandleSlot& slot) noexcept {
  const std::uint64_t state = slot.state.fetch_sub(1, std::memory_order_acq_rel);
  if ((state & kLowHalf) != 1) return;
  slot.object.reset();
  // A slot that has run out of generations is retired, so that no handle is ever issued twice.
  if (generation(state) == kLastGeneration) return;
  const std::scoped_lock lock(free_slots().mutex);
  free_slots().slots.push_back(&slot);
}

// The release becomes one more use, and whichever use ends last frees the object.
void release_handle(Handle handle) { end_use(change_state(handle, claimed_kind(handle), 1 - kLive)); }

Handle retain_handle(Handle handle) {
  HandleSlot& slot = begin_use(handle, claimed_kind(handle));
  std::shared_ptr<const void> object = slot.object;
  end_use(slot);
  return issue_handle(kind_of(handle), std::move(object));
}

}  // namespace cubind
