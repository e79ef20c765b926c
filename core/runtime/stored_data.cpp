#include "runtime/stored_data.h"

#include "runtime/transfer/jagged.h"

namespace cubind {

void store_data(Device& device, const std::string& name, Handle data) {
  std::shared_ptr<const void> object;
  try {
    if (data != 0) {
      // This also uploads a jagged array's last rows, so that later calls have nothing left to do.
      const BufferRef buffer = buffer_for_pointer(data);
      if (buffer->device != &device) {
        fail(Status::BadValue, "the data for '", name, "' is on ", buffer->device->id(), ", not on ",
             device.id());
      }
      object = buffer;
      if (kind_of(data) == HandleKind::Jagged) object = Use<Jagged>(data).share();
    }
  } catch (...) {
    device.persistent.store(name, HandleKind::None, nullptr);
    throw;
  }
  device.persistent.store(name, kind_of(data), std::move(object));
}

}  // namespace cubind
