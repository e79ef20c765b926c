#include "runtime/queue/work.h"

#include <algorithm>

namespace cubind {
namespace {

struct Axis {
  std::uint64_t length;
  std::uint64_t to_step;
  std::uint64_t from_step;
};

void copy_each(const Work& work, Copy copy, std::span<const Axis> axes) {
  if (axes.empty()) return work.run(copy);
  for (std::uint64_t i = 0; i < axes[0].length; ++i) {
    copy_each(work, copy, axes.subspan(1));
    copy.to += axes[0].to_step;
    copy.from += axes[0].from_step;
  }
}

}  // namespace

Work Work::immediate(Device& device, const Stream* stream) {
  Work work(device, stream);
  work.queue_ = work.queue();
  work.graph_.reset();
  return work;
}

void Work::keep(std::shared_ptr<const void> owner) const {
  if (graph_) graph_->keep(std::move(owner));
}

BufferRef Work::scratch(const Buffer& like) const {
  return allocate_buffer(device, like.type, like.shape, queue());
}

void Work::run(const Command& command) const {
  if (graph_) return graph_->add({&command, 1}, 1);
  device.backend().run(command, queue_);
  if (const auto* copy = std::get_if<Copy>(&command))
    device.counters.bytes_copied += copy->width * copy->rows;
}

void Work::write(Address to, ByteView bytes) const {
  if (!graph_ || bytes.empty()) return device.upload(to, bytes, queue_);
  const Root recorded = device.allocate(bytes.size(), {}, nullptr);
  // Device::upload would read pinned memory later, and the recording must have the bytes of this moment.
  device.backend().upload(recorded->address, bytes, nullptr);
  device.count_upload(bytes.size());
  keep(recorded);
  run(Copy{to, recorded->address, bytes.size()});
}

void Work::copy(const Buffer& to, const Buffer& from) const {
  if (to.size() == 0) return;
  keep(to.allocation);
  keep(from.allocation);
  Copy copy{to.address, from.address, to.type->size};
  std::vector<Axis> axes;
  for (std::size_t i = to.shape.size(); i-- > 0;) {
    const Axis axis{static_cast<std::uint64_t>(to.shape[i]), static_cast<std::uint64_t>(to.strides[i]),
                    static_cast<std::uint64_t>(from.strides[i])};
    if (axis.to_step == copy.width && axis.from_step == copy.width) {
      copy.width *= axis.length;
    } else if (axis.length > 1) {
      axes.push_back(axis);
    }
  }
  if (!axes.empty()) {
    const auto longest = std::ranges::max_element(axes, {}, &Axis::length);
    copy = {copy.to, copy.from, copy.width, longest->length, longest->to_step, longest->from_step};
    axes.erase(longest);
  }
  copy_each(*this, copy, axes);
}

Upload::Result Work::commit(Upload& upload) const {
  Upload::Result result = upload.commit();
  if (!graph_) return result;
  for (const Root& data : result.uploaded) {
    const Root recorded = device.allocate(data->size, {}, nullptr);
    device.backend().run(Copy{recorded->address, data->address, data->size}, nullptr);
    keep(recorded);
    keep(data);
    run(Copy{data->address, recorded->address, data->size});
  }
  if (!result.nested.pointers.empty()) graph_->add(std::move(result.nested));
  return result;
}

}  // namespace cubind
