// Recording. While a thread records, each `Work` of that thread adds its commands to the Graph and does not
// run them. The Graph keeps a root for all that they mention. This is a list of our own, and no stream
// capture, because a capture is broken by any free that Python's or .NET's garbage collector makes meanwhile.
#pragma once

#include <set>

#include "runtime/queue/repeater.h"
#include "runtime/queue/stream.h"

namespace cubind {

class Graph {
 public:
  static constexpr HandleKind kKind = HandleKind::Graph;

  /// Starts recording this thread's work.
  static std::shared_ptr<Graph> begin(Device& device);

  explicit Graph(Device& device) : device_(device), repeater_(device.backend()) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { device_.end_recording(*this); }

  void add(std::span<const Command> commands, std::uint64_t times);
  void keep(std::shared_ptr<const void> owner);
  void add(PointerWrite write);

  void end();
  void launch(std::uint64_t times, const Stream* stream);

 private:
  void add(const Graph& inner, std::uint64_t times);
  std::unique_lock<std::mutex> lock_for_recording();
  [[nodiscard]] std::uint64_t runs_to_note(std::uint64_t times) const;

  Device& device_;
  std::mutex mutex_;
  bool ended_ = false;
  std::set<std::shared_ptr<const void>> owners_;
  std::vector<Command> commands_;
  std::vector<std::shared_ptr<const PointerWrite>> pointer_writes_;
  std::uint64_t bytes_copied_ = 0;
  Repeater repeater_;
};

}  // namespace cubind
