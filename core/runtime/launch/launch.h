#pragma once

#include "runtime/launch/arguments.h"
#include "runtime/queue/work.h"

namespace cubind {

void launch(const Kernel& kernel, const LaunchConfig& config, std::span<const RawValue> values);

/// A launch that was checked once. Immutable, so any number of threads may run it.
class BoundLaunch : public std::enable_shared_from_this<BoundLaunch> {
 public:
  static constexpr HandleKind kKind = HandleKind::Launch;

  static std::shared_ptr<BoundLaunch> bind(const Kernel& kernel, const LaunchConfig& config,
                                           std::span<const RawValue> values);

  BoundLaunch(const Kernel& kernel, std::optional<LaunchShape> shape, std::shared_ptr<Stream> stream,
              const Arguments& arguments);

  void repeat(std::uint64_t times);
  void run_with(std::span<const RawValue> overrides);

  /// Records the launch, and makes the graph keep it alive.
  void record(Graph& graph, std::uint64_t times);

 private:
  Kernel kernel_;
  std::optional<LaunchShape> shape_;
  std::shared_ptr<Stream> stream_;
  Bytes bytes_;
  std::vector<void*> pointers_;
  std::vector<std::shared_ptr<const void>> owners_;
  bool leads_to_pointers_;
  std::vector<Command> commands_;  ///< The call, or nothing if it has no threads.
  Repeater repeater_;
};

}  // namespace cubind
