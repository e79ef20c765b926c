#include "script.h"

#include <cmath>
#include <cstring>
#include <utility>

#include "order.h"
#include "turn.h"

namespace scripted {
namespace {

/// A turn in a given context.
class Visit {
 public:
  explicit Visit(int device) : callers_(std::exchange(current, &primary_context(device))) {}
  explicit Visit(CUstream stream)
      : callers_(std::exchange(current, find_anywhere<Stream>(stream)->context)) {}
  ~Visit() { current = callers_; }

 private:
  Turn turn_;
  Context* callers_;
};

std::uint64_t stalled_in(const Stream& stream) {
  std::uint64_t count = 0;
  for (const Step& step : stream.steps) count += std::isinf(step.seconds) ? 1 : 0;
  return count;
}

}  // namespace

void set_up(const Setup& setup) {
  const Turn turn;
  machine().setup = setup;
}

void plan(const Failure& failure) {
  const Turn turn;
  machine().failure = failure;
  machine().counted = 0;
}

std::string heal() {
  const Turn turn;
  machine().failure = {};
  return std::exchange(machine().first_failed, "");
}

void plan_meeting(const std::string& function, int threads) {
  const Turn turn;
  machine().meeting = {function, threads};
}

bool has_met() {
  const Turn turn;
  return std::exchange(machine().meeting, {}).missing == 0;
}

std::uint64_t calls_to(const std::string& function) {
  const Turn turn;
  const auto found = machine().calls_by_function.find(function);
  return found == machine().calls_by_function.end() ? 0 : found->second;
}

Census census() {
  const Turn turn;
  const Machine& state = machine();
  Census result{.calls = state.calls, .contexts = state.primary.size()};
  for (const auto& [handle, owner] : state.objects) {
    const Object* object = owner.get();
    if (const auto* event = dynamic_cast<const Event*>(object); event != nullptr && !event->timed) {
      ++result.untimed_events;
    } else if (dynamic_cast<const Stream*>(object) != nullptr) {
      ++result.streams;
    } else if (dynamic_cast<const Pool*>(object) != nullptr) {
      ++result.pools;
    } else {
      result.others.emplace_back(typeid(*object).name());
    }
  }
  for (const auto& [address, block] : state.blocks) {
    if (!block.freeing && !block.global) result.others.emplace_back("memory");
  }
  for (const auto& [start, block] : state.pinned) {
    if (block->size() >= std::size_t{1} << 20) {
      result.staging_bytes += block->size();
    } else {
      result.others.emplace_back("pinned");
    }
  }
  for (const auto& [device, context] : state.primary) {
    result.stalled += stalled_in(*context.legacy);
    for (const auto& stream : context.streams) result.stalled += stalled_in(*stream);
  }
  return result;
}

std::vector<std::string> misuses() {
  const Turn turn;
  return machine().misuses;
}

CUcontext current_context() { return reinterpret_cast<CUcontext>(current); }

CUcontext enter_new_context() {
  const Turn turn;
  current = &machine().private_contexts.emplace_back();
  return current_context();
}

std::uint64_t create_stream(int device) {
  const Visit visit(device);
  CUstream handle = nullptr;
  current->streams.emplace_back(create<Stream>(&handle))->blocking = false;
  return reinterpret_cast<std::uint64_t>(handle);
}

CUdeviceptr allocate(int device, std::uint64_t size) {
  const Visit visit(device);
  return new_block(size);
}

void put(std::uint64_t stream, CUdeviceptr address, int value) {
  auto* const handle = reinterpret_cast<CUstream>(stream);
  const Visit visit(handle);
  enqueue(handle, {[=] { std::memcpy(device_bytes(address, sizeof value), &value, sizeof value); }});
}

int get(std::uint64_t stream, CUdeviceptr address) {
  auto* const handle = reinterpret_cast<CUstream>(stream);
  const Visit visit(handle);
  int value = 0;
  wait(enqueue(handle, {[&] { std::memcpy(&value, device_bytes(address, sizeof value), sizeof value); }}));
  return value;
}

}  // namespace scripted
