#pragma once

#include <atomic>

#include "runtime/memory/holder.h"

namespace cubind {

/// The arrays that one allocation was made for, in order of offset. A million rows cost 24 bytes each.
class Segments {
 public:
  struct Found {
    std::uint64_t offset;
    TypeRef type;
    Shape shape;
  };

  Segments() = default;
  Segments(const TypeRef& type, ShapeView shape) { add(0, type, shape); }

  void add(std::uint64_t offset, const TypeRef& type, ShapeView shape);
  /// The last one that starts at or before `offset`. There must be one.
  [[nodiscard]] Found find(std::uint64_t offset) const;
  /// Removes the first one, moves the rest down to start at 0, and returns how far.
  std::uint64_t drop_first();
  /// Removes those that start at or after `offset`.
  void drop_from(std::uint64_t offset);
  /// The memory of those that hold pointers, if the first starts at `address`. Near ones are joined.
  [[nodiscard]] std::vector<AddressRange> pointer_ranges(Address address) const;

  [[nodiscard]] bool is_packed() const;
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::uint64_t alignment() const { return alignment_; }

 private:
  struct Entry {
    std::uint64_t offset;
    std::int64_t length;  ///< Of the first axis; -1 for a single element.
    std::size_t row;
  };
  struct Row {
    TypeRef type;
    Shape shape;  ///< The other axes.
  };

  std::vector<Entry> entries_;
  std::vector<Row> rows_;
  std::uint64_t alignment_ = 1;
};

/// On what terms memory that is not ours is held.
struct Terms {
  bool read_only = false;
  bool has_owner = true;  ///< False for a bare address, whose memory the caller keeps alive.
};

/// A block of device memory, freed with its last owner. `Device::allocate` makes it.
class Allocation final : public Holder {
 public:
  Allocation(Device& owner, Address base, Address start, std::uint64_t bytes, Segments contents);
  /// Memory that is not ours, and that `lender` keeps alive. It can overlap any other allocation.
  Allocation(Device& owner, std::unique_ptr<Resource> lender, Address start, std::uint64_t bytes,
             Segments contents, Terms terms);
  ~Allocation() override;

  [[nodiscard]] bool borrowed() const { return lender_ != nullptr; }

  /// As in C++, a pointer to the end belongs to it too.
  [[nodiscard]] bool reaches(Address pointer) const { return pointer - address <= size; }

  const Address address;
  const std::uint64_t size;
  const Segments segments;
  const bool read_only = false;
  const bool has_owner = true;
  const std::uint64_t loan = 0;  ///< Counts the borrowed ones, from 1.
  /// Where it holds pointers, if it was gathered from behind another holder's. Set before it is shared.
  std::vector<AddressRange> nested_pointers;
  /// Another library has had it, and may use it on streams that we know nothing of.
  std::atomic<bool> lent{false};

 private:
  [[nodiscard]] std::vector<AddressRange> pointer_memory() const override { return {{address, size}}; }
  [[nodiscard]] bool is_packed() const override { return segments.is_packed(); }

  Address base_ = 0;
  std::unique_ptr<Resource> lender_;
};

}  // namespace cubind
