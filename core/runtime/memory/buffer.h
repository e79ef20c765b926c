#pragma once

#include "runtime/device.h"
#include "runtime/memory/allocation.h"

namespace cubind {

/// A typed array in device memory, or a view of one. Immutable, so a launch reads it with no lock.
struct Buffer {
  static constexpr HandleKind kKind = HandleKind::Buffer;

  Device* device = nullptr;
  std::shared_ptr<Allocation> allocation;  ///< Null for an address that is not ours, which has no elements.
  Address address = 0;
  TypeRef type;
  Shape shape;
  Shape strides;  ///< In bytes, never negative.
  bool contiguous = true;

  [[nodiscard]] std::uint64_t count() const { return element_count(shape); }
  [[nodiscard]] std::uint64_t size() const { return count() * type->size; }
  [[nodiscard]] bool read_only() const { return allocation && allocation->read_only; }
  [[nodiscard]] bool is_texture() const;
  /// Refuses what has no elements to get at: a texture, or an address that is not ours.
  void require_owned() const;
  void require_writable() const;
};

using BufferRef = std::shared_ptr<const Buffer>;

BufferRef make_buffer(std::shared_ptr<Allocation> allocation, Address address, TypeRef type, Shape shape);
BufferRef make_unowned(Device& device, Address address, TypeRef type);

/// New memory with undefined contents.
BufferRef allocate_buffer(Device& device, const TypeRef& type, ShapeView shape, Queue* queue);

/// What lies from `address` to the end of the array that it is in, as a pointer to `pointee` sees it.
BufferRef buffer_from(const std::shared_ptr<Allocation>& allocation, Address address, const TypeRef& pointee);

/// Refuses a type that device memory cannot hold.
void check_storable(const Type& type);

/// Throws a Refusal unless a `pointer` on `device` may point to the buffer.
void check_fits(const Buffer& buffer, const Type& pointer, const Device& device);

}  // namespace cubind
