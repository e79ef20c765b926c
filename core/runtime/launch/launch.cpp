#include "runtime/launch/launch.h"

namespace cubind {
namespace {

/// Launches, or records the launch. `defaults` are a bound launch's parameter bytes.
void submit(const Kernel& kernel, const std::optional<LaunchShape>& shape, const Work& work,
            const Stream* stream, std::span<const RawValue> values, const std::byte* defaults,
            bool defaults_lead_to_pointers) {
  Graph* graph = work.graph();
  Arguments arguments(kernel, work.queue(),
                      graph != nullptr ? Upload::Purpose::DeferredLaunch : Upload::Purpose::Launch);
  arguments.set(values, defaults);
  if (!shape) return;
  if (graph != nullptr)
    return std::make_shared<BoundLaunch>(kernel, shape, nullptr, arguments)->record(*graph, 1);
  {
    const Collector::Blocked blocked =
        kernel.block_collection(arguments.leads_to_pointers() || defaults_lead_to_pointers);
    work.device.backend().launch({&kernel.function, *shape, arguments.pointers()}, work.queue());
  }
  arguments.copy_back(stream);
}

}  // namespace

void launch(const Kernel& kernel, const LaunchConfig& config, std::span<const RawValue> values) {
  const auto stream = Use<Stream>::optional(config.stream);
  Call call{&kernel.function};
  const bool has_threads = kernel.find_shape(config, call.shape);
  const Work work(kernel.module->device, stream.get());
  if (has_threads && work.graph() == nullptr && kernel.plain_launch(kernel, call, work.queue(), values))
    return;
  submit(kernel, has_threads ? std::optional(call.shape) : std::nullopt, work, stream.get(), values, nullptr,
         false);
}

std::shared_ptr<BoundLaunch> BoundLaunch::bind(const Kernel& kernel, const LaunchConfig& config,
                                               std::span<const RawValue> values) {
  const auto stream = Use<Stream>::optional(config.stream);
  const std::optional<LaunchShape> shape = kernel.shape(config);
  Arguments arguments(kernel, Work(kernel.module->device, stream.get()).queue(),
                      Upload::Purpose::DeferredLaunch);
  arguments.set(values);
  return std::make_shared<BoundLaunch>(kernel, shape, stream.share(), arguments);
}

BoundLaunch::BoundLaunch(const Kernel& kernel, std::optional<LaunchShape> shape,
                         std::shared_ptr<Stream> stream, const Arguments& arguments)
    : kernel_(kernel),
      shape_(shape),
      stream_(std::move(stream)),
      bytes_(arguments.bytes().begin(), arguments.bytes().end()),
      owners_(arguments.owners()),
      leads_to_pointers_(arguments.leads_to_pointers()),
      repeater_(kernel.module->device.backend()) {
  for (const std::uint64_t offset : kernel.offsets) pointers_.push_back(bytes_.data() + offset);
  if (shape) commands_.emplace_back(Call{&kernel.function, *shape, pointers_.data()});
}

void BoundLaunch::record(Graph& graph, std::uint64_t times) {
  graph.keep(shared_from_this());
  graph.add(commands_, times);
}

void BoundLaunch::repeat(std::uint64_t times) {
  const Work work(kernel_.module->device, stream_.get());
  if (work.graph() != nullptr) return record(*work.graph(), times);
  const Collector::Blocked blocked = kernel_.block_collection(leads_to_pointers_);
  if (times == 1 && shape_) return work.device.backend().run(commands_[0], work.queue());
  repeater_.run(commands_, times, work.queue());
}

void BoundLaunch::run_with(std::span<const RawValue> overrides) {
  const Work work(kernel_.module->device, stream_.get());
  submit(kernel_, shape_, work, stream_.get(), overrides, bytes_.data(), leads_to_pointers_);
  if (work.graph() != nullptr) work.keep(shared_from_this());
}

}  // namespace cubind
