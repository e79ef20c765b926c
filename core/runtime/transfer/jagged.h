#pragma once

#include <map>

#include "runtime/transfer/upload.h"

namespace cubind {

/// A `T**` that grows by rows. They wait on the host, a few MiB at most, until the array is used.
class Jagged {
 public:
  static constexpr HandleKind kKind = HandleKind::Jagged;

  Jagged(Device& owner, const TypeRef& element);

  void append(std::span<const RawValue> rows);
  std::uint64_t count();
  BufferRef pointers();
  /// Null if another thread is using the array.
  BufferRef try_pointers();
  BufferRef lengths();

  Device& device;

 private:
  void try_append(std::span<const RawValue> rows, const std::map<Handle, BufferRef>& found);
  void append_row(const RawValue& raw);
  void end_append();
  void upload_rows();
  void publish();
  BufferRef grown(const BufferRef& table, std::uint64_t capacity) const;

  std::recursive_mutex mutex_;  ///< A row can name the array itself, which must be refused and not hang.
  bool appending_ = false;
  TypeRef pointer_type_;
  Upload upload_;
  // The rows that the device's tables lack.
  std::vector<Address> new_pointers_;
  std::vector<std::int32_t> new_lengths_;
  std::vector<std::size_t> gathered_;  ///< Which of `new_pointers_` are still offsets.
  std::vector<std::pair<std::size_t, BufferRef>> row_buffers_;  ///< Which of them lie in which buffer.
  std::vector<Root> uploaded_;                                  ///< The blocks that the others lie in.
  // The tables, with room to grow, and their filled parts.
  BufferRef pointer_table_;
  BufferRef length_table_;
  BufferRef pointers_;
  BufferRef lengths_;
};

/// What a buffer's or a jagged array's handle gives a pointer.
BufferRef buffer_for_pointer(Handle handle);

}  // namespace cubind
