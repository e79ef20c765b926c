#include "runtime/transfer/transfer.h"

#include <algorithm>

#include "runtime/queue/work.h"
#include "runtime/transfer/jagged.h"
#include "runtime/transfer/upload.h"
#include "types/infer.h"

namespace cubind {
namespace {

// Above this a conversion goes through device memory in pieces, with no whole copy on the host.
constexpr std::uint64_t kLargeConversion = std::uint64_t{4} << 20;

/// Sets every element of contiguous memory to `element`.
void repeat_element(const Work& work, const Buffer& to, ByteView element) {
  const std::uint64_t size = to.size();
  work.keep(to.allocation);
  for (const std::uint32_t unit : {4U, 2U, 1U}) {
    if (element.size() % unit != 0 || to.address % unit != 0) continue;
    if (!std::equal(element.begin() + unit, element.end(), element.begin())) continue;
    std::uint32_t pattern = 0;
    std::memcpy(&pattern, element.data(), unit);
    return work.run(Fill{to.address, pattern, unit, size / unit});
  }
  work.write(to.address, element);
  for (std::uint64_t done = element.size(); done < size; done *= 2) {
    work.run(Copy{to.address + done, to.address, std::min(done, size - done)});
  }
}

/// Lets `produce` fill contiguous memory: the buffer's own, or scratch memory that is then copied into it.
template <class Produce>
void through_contiguous(const Work& work, const Buffer& buffer, const Produce& produce) {
  if (buffer.contiguous) return produce(buffer);
  const BufferRef scratch = work.scratch(buffer);
  produce(*scratch);
  work.copy(buffer, *scratch);
}

/// `adoption` says what the pointers that `write` puts into the buffer lead to. Its holder is set here.
template <class Write>
void write_owning(const Work& work, const Buffer& buffer, const Write& write, Adoption adoption) {
  if (!has_pointers(*buffer.type)) return write();
  const auto odd = [](std::uint64_t value) { return value % 8 != 0; };
  adoption.holder = buffer.allocation;
  adoption.claims.unaligned |= odd(buffer.address) || std::ranges::any_of(buffer.strides, odd);
  write_and_adopt(write, [&] { work.adopt(std::move(adoption)); });
}

bool overlap(const Buffer& a, const Buffer& b) {
  const auto end = [](const Buffer& buffer) {
    Address last = buffer.address + buffer.type->size;
    for (std::size_t i = 0; i < buffer.shape.size(); ++i) last += (buffer.shape[i] - 1) * buffer.strides[i];
    return last;
  };
  return a.address < end(b) && b.address < end(a);
}

/// What the pointers in a buffer lead to, for a copy that is about to be queued.
Claims claims_of_copy(const Buffer& from, AddressRange copied, Address to) {
  Holder& holder = *from.allocation;
  if (!holder.is_worth_reading(from.size())) return holder.claims(copied, to);
  const Work work = Work::immediate(*from.device, nullptr);
  const BufferRef scratch = from.contiguous ? nullptr : work.scratch(from);
  if (scratch) work.copy(*scratch, from);
  const AddressRange read{scratch ? scratch->address : from.address, from.size()};
  const Bytes memory = read_back(work.device.backend(), {&read, 1});
  const AddressRange origin{scratch ? 0 : from.address, from.size()};
  return holder.claims_of({memory, {&origin, 1}, from.address % 8 != 0}, copied, to);
}

void write_converted(const Work& work, const Buffer& buffer, const Value& value, Upload& upload) {
  const Shape shape = shape_for(buffer, value, upload);
  const Destination destination{buffer.type.get(), shape};
  const std::uint64_t size = buffer.size();
  const auto write_bytes = [&](const std::byte* bytes) {
    through_contiguous(work, buffer, [&](const Buffer& to) { work.write(to.address, {bytes, size}); });
  };
  work.keep(buffer.allocation);
  if (is_plain_copy(value, destination)) return write_bytes(value.data);
  if (size >= kLargeConversion && !has_pointers(*buffer.type)) {
    // Scratch memory comes first because a late element may still be refused.
    const BufferRef scratch = work.scratch(buffer);
    send(*scratch, value, shape, upload, work.queue());
    return work.copy(buffer, *scratch);
  }
  const auto bytes = host_bytes(size);
  upload.convert(value, destination, bytes.get(), buffer.contiguous ? buffer.address : 0);
  write_owning(work, buffer, [&] { write_bytes(bytes.get()); }, {.claims = work.commit(upload)});
}

}  // namespace

Shape shape_for(const Buffer& buffer, const Value& value, TypeSource& types) {
  if (buffer.shape.size() == 1 && buffer.shape[0] != 1) return {buffer.shape[0]};
  Shape shape = infer_shape(value, *buffer.type, types);
  return shape.size() <= 1 && element_count(shape) == buffer.count() ? shape : buffer.shape;
}

void send(const Buffer& to, const Value& from, ShapeView shape, Resolver& resolver, Queue* queue) {
  const Destination destination{to.type.get(), shape};
  const std::uint64_t size = to.size();
  if (is_plain_copy(from, destination)) return to.device->upload(to.address, {from.data, size}, queue);
  // Nested values need the resolver, which only one thread may use.
  if (size < kLargeConversion || shape.empty() || from.shape.empty() || from.shape[0] != shape[0] ||
      has_pointers(*from.type)) {
    const auto bytes = host_bytes(size);
    convert(from, destination, bytes.get(), resolver);
    return to.device->upload(to.address, {bytes.get(), size}, queue);
  }
  const std::uint64_t row = size / shape[0];
  const Producer produce = [&](std::uint64_t offset, std::uint64_t length, std::byte* out) {
    convert_rows(from, destination, offset / row, length / row, out, resolver);
  };
  to.device->backend().upload(to.address, size, row, produce, queue);
  to.device->count_upload(size);
}

BufferRef new_buffer(Device& device, const TypeRef& type, ShapeView shape, bool zeroed,
                     const Stream* stream) {
  const Work work = Work::immediate(device, stream);
  BufferRef buffer = allocate_buffer(device, type, shape, work.queue());
  const std::uint64_t size = buffer->size();
  if (size != 0 && (zeroed || has_pointers(*type))) work.run(Fill{buffer->address, 0, 1, size});
  return buffer;
}

BufferRef upload_buffer(Device& device, const RawValue& raw, TypeRef type, const Stream* stream) try {
  const Work work = Work::immediate(device, stream);
  HandleResolver types;
  const Value value = types.open(raw);
  if (type.get() == nullptr) type = natural_type(types.keep(*value.type));
  return Upload(device, work.queue(), Upload::Purpose::Store, type).make_buffer(value, type);
} catch (const Refusal& refusal) {
  refusal.report("new buffer: ", "data");
}

void write(const Buffer& buffer, const RawValue& raw, const Stream* stream) try {
  buffer.require_writable();
  const Work work(*buffer.device, stream);
  Upload upload(work.device, work.queue(), Upload::Purpose::Store, buffer.type);
  const Value value = upload.open(raw);
  const bool is_buffer =
      value.shape.empty() && value.type->kind == Kind::Buffer && load<Handle>(value.data) != 0;
  if (is_buffer && (buffer.type->kind != Kind::Pointer || !buffer.shape.empty())) {
    return copy(buffer, *buffer_for_pointer(load<Handle>(value.data)), stream);
  }
  write_converted(work, buffer, value, upload);
} catch (const Refusal& refusal) {
  refusal.report("write: ", "buffer");
}

void fill(const Buffer& buffer, const RawValue& raw, const Stream* stream) try {
  buffer.require_writable();
  const Work work(*buffer.device, stream);
  Upload upload(work.device, work.queue(), Upload::Purpose::Store, buffer.type);
  Bytes element(buffer.type->size);
  upload.convert(upload.open(raw), {buffer.type.get()}, element.data(), 0);
  if (buffer.size() == 0) return;
  const auto repeat = [&](const Buffer& to) { repeat_element(work, to, element); };
  write_owning(work, buffer, [&] { through_contiguous(work, buffer, repeat); },
               {.claims = work.commit(upload)});
} catch (const Refusal& refusal) {
  refusal.report("fill: ", "element");
}

void copy(const Buffer& to, const Buffer& from, const Stream* stream) {
  to.require_writable();
  from.require_owned();
  if (to.device != from.device) {
    fail(Status::BadValue, "cannot copy from ", from.device->id(), " to ", to.device->id(),
         ". Read it, then write it");
  }
  const Work work(*to.device, stream);
  BufferRef reshaped;
  if (to.shape != from.shape || !agree(*to.type, *from.type)) {
    if (!from.contiguous || !same_layout(*to.type, to.shape, *from.type, from.shape)) {
      fail(agree(*to.type, *from.type) ? Status::BadValue : Status::TypeMismatch, "cannot copy ",
           spell(from.shape), " of ", spell(*from.type), explain_difference(*from.type, *to.type), " into ",
           spell(to.shape), " of ", spell(*to.type),
           ". A copy on the device converts nothing: change one side with ", Remedy::Slice, ", ",
           Remedy::Reshape, " or ", Remedy::View);
    }
    reshaped = make_buffer(from.allocation, from.address, to.type, to.shape);
  }
  const Buffer& source = reshaped ? *reshaped : from;
  if (to.size() == 0) return;
  const auto copy_bytes = [&] {
    if (!overlap(to, source)) return work.copy(to, source);
    const BufferRef scratch = work.scratch(source);
    work.copy(*scratch, source);
    work.copy(to, *scratch);
  };
  if (!has_pointers(*to.type)) return copy_bytes();
  const AddressRange copied{from.address, to.contiguous && from.contiguous ? from.size() : 0};
  Adoption adoption = work.graph() != nullptr
                          ? Adoption{.source = from.allocation, .from = copied, .to = to.address}
                          : Adoption{.claims = claims_of_copy(from, copied, to.address)};
  // Its pointers may lead into the source itself.
  adoption.claims.allocations.push_back(from.allocation);
  write_owning(work, to, copy_bytes, std::move(adoption));
}

}  // namespace cubind
