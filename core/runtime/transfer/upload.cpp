#include "runtime/transfer/upload.h"

#include <algorithm>

#include "runtime/transfer/jagged.h"
#include "runtime/transfer/transfer.h"
#include "runtime/transfer/untyped.h"
#include "types/builtin.h"
#include "types/infer.h"
#include "types/limits.h"

namespace cubind {
namespace {

// An array of this size gets its own allocation: it needs no host copy, and can be freed alone.
constexpr std::uint64_t kLargeArray = std::uint64_t{1} << 20;
// Deeper pointers wait in a list, so that a long chain does not exhaust the stack. Each level of
// nesting on the way to a pointer takes stack too, and so counts.
constexpr int kMostRecursion = 48;

bool same_data(const Value& a, const Value& b) {
  const bool same_strides =
      (a.contiguous() && b.contiguous()) ||
      (a.strides != nullptr && b.strides != nullptr && a.shape.size() == b.shape.size() &&
       std::equal(a.strides, a.strides + a.shape.size(), b.strides));
  return a.type == b.type && a.flags == b.flags && std::ranges::equal(a.shape, b.shape) && same_strides;
}

Upload::Target target_of(const BufferRef& buffer) { return {buffer->address, false, buffer, buffer->size()}; }

}  // namespace

void Upload::convert(const Value& from, const Destination& to, std::byte* out, Address address) {
  frame_ = {out, address};
  cubind::convert(from, to, out, *this);
  drain();
}

void Upload::convert(const Value& from, const Type& to, std::byte* out, const Parameter& parameter) {
  frame_ = {.data = out, .parameter = &parameter};
  cubind::convert(from, {&to}, out, *this);
  drain();
}

void Upload::pointer(const Value& from, const Type& to, std::byte* out) {
  Target target = place(from, to, true);
  store(out, target.address);
  const auto offset = static_cast<std::uint64_t>(out - frame_.data);
  const bool is_stored = frame_.parameter == nullptr || frame_.parameter->may_be_stored(offset);
  if (target.gathered) {
    offsets_.push_back(out);
    exposes_gathered_ = exposes_gathered_ || is_stored;
  }
  if (!target.buffer) return;
  if (frame_.parameter != nullptr) {
    leads_to_pointers_ = give_to_kernel(*target.buffer, to, is_stored) || leads_to_pointers_;
  } else if (Allocation* allocation = target.buffer->allocation.get()) {
    allocation->expose(true);
    device_.collector.trace_through(*allocation, target.address, to);
  }
  const bool has_slot = frame_.gathered || frame_.address != 0;
  (frame_.gathered ? nested_ : pointers_)
      .push_back({has_slot ? frame_.address + offset : 0, std::move(target.buffer)});
}

Upload::Target Upload::place_row(const Value& from, const Type& pointer) {
  frame_ = {};
  seen_.clear();
  Target target = place(from, pointer, false);
  drain();
  exposes_gathered_ = true;
  if (target.buffer && target.buffer->allocation) target.buffer->allocation->expose(true);
  return target;
}

void Upload::undo(const Mark& mark) {
  staging_.shrink(mark.size);
  segments_.drop_from(mark.size);
  offsets_.resize(mark.offsets);
  nested_.resize(mark.nested);
}

Upload::Target Upload::place(const Value& from, const Type& pointer, bool shared) {
  if (from.shape.empty() && from.type->kind == Kind::Buffer) {
    const auto handle = load<Handle>(from.data);
    if (handle == 0) return {};
    const BufferRef buffer = buffer_for_pointer(handle);
    check_fits(*buffer, pointer, device_);
    return target_of(buffer);
  }
  if (from.shape.empty() && from.type->kind == Kind::Pointer) return place_address(from, pointer);
  if (from.is(kInOut)) return place_inout(from, pointer);
  check_host_data(from, pointer);
  return place_host_data(from, pointer, shared);
}

Upload::Target Upload::place_address(const Value& from, const Type& pointer) {
  const auto address = load<Address>(from.data);
  if (!fits_pointer(*from.type->element, {}, *pointer.element))
    refuse(Status::TypeMismatch, pointer, "got ", describe(from));
  if (address == 0) return {};
  Collector::Blocked blocked = device_.collector.block_collection();
  const Root allocation = device_.collector.find(address);
  blocked.unlock();
  if (!allocation) {
    refuse(Status::BadValue, pointer, "got the address ", hex(address), ", which lies in no live buffer on ",
           device_.id(), ". Give a buffer, host data or null");
  }
  const BufferRef buffer = buffer_from(allocation, address, share(types_, pointer.element));
  if (pointer.element->size != 0) check_fits(*buffer, pointer, device_);
  return target_of(buffer);
}

void Upload::check_host_data(const Value& from, const Type& pointer) const {
  if (&pointer == &texture_type())
    refuse(Status::TypeMismatch, pointer, "got ", describe(from), ". Give it a texture");
  // One number is far more often an address or a misplaced argument than an array of one.
  if (from.shape.empty() && (is_number(*from.type) || from.type->kind == Kind::String)) {
    refuse(Status::TypeMismatch, pointer, "got ", describe(from), ". Give it a buffer, an array or null");
  }
  if (purpose_ != Purpose::Store && !pointer.element_const) {
    refuse(Status::TypeMismatch, pointer,
           "got host data, so what the kernel writes there would be lost. Upload it first, as with ",
           Remedy::Upload,
           purpose_ == Purpose::Launch ? cat(", or have it copied back with ", Remedy::InOut) : "");
  }
}

TypeRef Upload::also_keep(const TypeRef& type) {
  if (!more_types_) {
    more_types_ = std::make_shared<TypeArena>();
    more_types_->keep(share(types_, nullptr));
    types_ = more_types_;
  }
  more_types_->keep(type);
  return type;
}

const Type& Upload::type_for_size(const Value& from, std::uint64_t size) {
  return *also_keep(stated_type(from, size, *this));
}

TypeRef Upload::element_for(const Value& from, const Type& pointer) {
  const Type& pointee = *pointer.element;
  if (pointee.kind == Kind::Opaque) {
    refuse(Status::TypeMismatch, pointer, "got host data, and the layout of ", spell(pointee),
           " is unknown. Give it a buffer or null");
  }
  if (pointee.kind != Kind::Void) return share(types_, &pointee);
  if (from.is(kNoWidth) || from.type->kind == Kind::Value) {
    refuse(Status::TypeMismatch, pointer, "got ", describe(from),
           " of no stated type. Give it a typed array or a buffer");
  }
  return also_keep(natural_type(keep(*from.type)));
}

Upload::Target Upload::place_host_data(const Value& from, const Type& pointer, bool shared) {
  if (shared) {
    const auto is_same = [&](const Seen& seen) {
      return same_data(seen.from, from) && agree(*seen.pointee, *pointer.element);
    };
    if (const Seen* seen = seen_.find(from.data, is_same)) return seen->target;
  }
  const TypeRef type = element_for(from, pointer);
  Shape shape = infer_shape(from, *type, *this);
  const std::uint64_t size = checked_product(element_count(shape), type->size);
  const Type* seen_as = shared && size != 0 ? pointer.element : nullptr;
  if (size < kLargeArray || has_pointers(*type)) return gather(from, type, std::move(shape), seen_as, 1);

  Target target = target_of(allocate_buffer(device_, type, shape, queue_));
  send(*target.buffer, from, shape, *this, queue_);
  large_.push_back(target.buffer->allocation);
  if (seen_as != nullptr) seen_.add({from, seen_as, target});
  return target;
}

Upload::Target Upload::place_inout(const Value& from, const Type& pointer) {
  if (purpose_ != Purpose::Launch) {
    refuse(Status::TypeMismatch, pointer,
           "got inout data, which only a direct launch can copy back. Give it a buffer");
  }
  const TypeRef type = element_for(from, pointer);
  if (has_pointers(*type) || has_pointers(*from.type)) {
    refuse(Status::TypeMismatch, pointer,
           "got inout data with pointers or lists, which cannot be copied back. Give it a buffer");
  }
  for (const InOut& other : inouts_) {
    if (other.host.data == from.data && same_data(other.host, from) && agree(*other.buffer->type, *type))
      return target_of(other.buffer);
  }
  const Shape shape = infer_shape(from, *type, *this);
  Bytes sent(checked_product(element_count(shape), type->size));
  cubind::convert(from, {type.get(), shape}, sent.data(), *this);
  Bytes unchanged(element_count(from.shape) * from.type->size);
  try {
    cubind::convert({type.get(), sent.data(), shape}, {from.type, from.shape}, unchanged.data(), *this);
  } catch (const Refusal&) {
    refuse(Status::TypeMismatch, pointer, "got inout data of ", spell(*from.type), ", which cannot take ",
           spell(*type), " values back");
  }
  const BufferRef buffer = allocate_buffer(device_, type, shape, queue_);
  device_.upload(buffer->address, sent, queue_);
  inouts_.push_back({buffer, from, std::move(unchanged)});
  return target_of(buffer);
}

Upload::Target Upload::gather(const Value& from, const TypeRef& type, Shape shape, const Type* seen_as,
                              std::uint64_t grain) {
  const std::uint64_t size = checked_product(element_count(shape), type->size);
  // Kernels cast to 16-byte vectors, and a warp reads a long row fastest from a 128-byte boundary.
  const std::uint64_t alignment = std::max<std::uint64_t>(type->alignment, size >= 1024 ? 128 : 16);
  // An empty array takes a byte too, so that its address is its own.
  const std::uint64_t reserved = round_up(std::max<std::uint64_t>(size, 1), grain);
  const Staging::Piece piece = staging_.add(reserved, alignment);
  std::fill(piece.data + size, piece.data + reserved, std::byte{0});
  segments_.add(piece.offset, type, shape);
  Target target{piece.offset, true, nullptr, size};
  if (seen_as != nullptr) seen_.add({from, seen_as, target});
  Pending pending{from, type.get(), std::move(shape), piece};
  if (frame_.depth < kMostRecursion) {
    convert_pending(pending, frame_.depth + 1 + nesting(*type));
  } else {
    pending_.push_back(std::move(pending));
  }
  return target;
}

void Upload::convert_pending(const Pending& pending, int depth) {
  const Frame outer = std::exchange(frame_, {pending.piece.data, pending.piece.offset, true, depth});
  cubind::convert(pending.from, {pending.type, pending.shape}, pending.piece.data, *this);
  frame_ = outer;
}

void Upload::drain() {
  while (!pending_.empty()) {
    const Pending next = std::move(pending_.back());
    pending_.pop_back();
    try {
      convert_pending(next, nesting(*next.type));
    } catch (Refusal& refusal) {
      refusal.path = cat("->...", refusal.path);
      throw;
    }
  }
}

/// Uploads the gathered data. Offsets below `split` lie in `low`, and the rest in `high`.
PointerWrite Upload::finish(const Root& low, std::uint64_t split, const Root& high) {
  if (high && exposes_gathered_) high->expose();
  const auto address_of = [&](std::uint64_t offset) {
    return offset < split ? low->address + offset : high->address + (offset - split);
  };
  // If the upload fails the offsets are put back, since a jagged array keeps its rows and tries again.
  std::vector<std::uint64_t> before;
  before.reserve(offsets_.size());
  for (std::byte* slot : offsets_) store(slot, address_of(before.emplace_back(load<std::uint64_t>(slot))));
  try {
    if (low) staging_.upload(device_, low->address, 0, low->size, queue_);
    if (high) staging_.upload(device_, high->address, split, staging_.size(), queue_);
  } catch (...) {
    for (std::size_t i = 0; i < before.size(); ++i) store(offsets_[i], before[i]);
    throw;
  }
  PointerWrite write{.pointers = std::exchange(nested_, {})};
  if (high) write.to = {high->address, high->size};
  for (BoundPointer& pointer : write.pointers) pointer.slot = address_of(pointer.slot);
  staging_.clear();
  segments_ = {};
  offsets_.clear();
  seen_.clear();
  exposes_gathered_ = false;
  if (!write.pointers.empty()) {
    const Collector::Blocked blocked = device_.collector.block_collection();
    device_.collector.note(write);
  }
  return write;
}

Upload::Result Upload::commit() {
  Result result;
  if (!segments_.empty()) {
    const Root gathered = device_.allocate(staging_.size(), segments_, queue_);
    leads_to_pointers_ = leads_to_pointers_ || gathered->traced();
    result.nested = finish(nullptr, 0, gathered);
    large_.push_back(gathered);
  }
  result.pointers = std::exchange(pointers_, {});
  result.uploaded = std::exchange(large_, {});
  return result;
}

BufferRef Upload::make_buffer(const Value& from, const TypeRef& type) {
  const Shape shape = infer_shape(from, *type, *this);
  if (!has_pointers(*type)) {
    BufferRef buffer = allocate_buffer(device_, type, shape, queue_);
    send(*buffer, from, shape, *this, queue_);
    return buffer;
  }
  check_storable(*type);
  const std::uint64_t size = checked_product(element_count(shape), type->size);
  // What follows keeps its alignment when it is split off at a multiple of this.
  constexpr std::uint64_t kPage = 4096;
  gather(from, type, shape, size != 0 ? type.get() : nullptr, kPage);
  drain();

  // The buffer and what it points to are one allocation only where they point to each other. Apart, the
  // second can be freed once the buffer is overwritten.
  const bool pointed_to =
      std::ranges::any_of(offsets_, [](const std::byte* slot) { return load<std::uint64_t>(slot) == 0; });
  const std::uint64_t split = pointed_to ? 0 : segments_.drop_first();
  Root own;
  Root rest;
  if (!pointed_to) own = device_.allocate(size, {type, shape}, queue_);
  if (!segments_.empty()) rest = device_.allocate(staging_.size() - split, std::move(segments_), queue_);
  finish(own, rest ? split : staging_.size(), rest);
  if (!own) own = rest;
  return cubind::make_buffer(own, own->address, type, shape);
}

void Upload::end_call() {
  large_.clear();
  pending_.clear();
  seen_.clear();
  forget_types();
}

}  // namespace cubind
