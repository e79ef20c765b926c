#include "runtime/memory/allocation.h"

#include <algorithm>

#include "runtime/device.h"

namespace cubind {

void Segments::add(std::uint64_t offset, const TypeRef& type, ShapeView shape) {
  constexpr std::size_t kSearchedRows = 16;
  const ShapeView rest = shape.empty() ? shape : shape.subspan(1);
  const auto recent = rows_.end() - static_cast<std::ptrdiff_t>(std::min(rows_.size(), kSearchedRows));
  const auto row = static_cast<std::size_t>(std::find_if(recent, rows_.end(),
                                                         [&](const Row& other) {
                                                           return other.type == type &&
                                                                  std::ranges::equal(other.shape, rest);
                                                         }) -
                                            rows_.begin());
  if (row == rows_.size()) rows_.push_back({type, {rest.begin(), rest.end()}});
  entries_.push_back({offset, shape.empty() ? -1 : shape[0], row});
  alignment_ = std::max(alignment_, type->alignment);
}

Segments::Found Segments::find(std::uint64_t offset) const {
  const Entry& entry = *std::prev(std::ranges::upper_bound(entries_, offset, {}, &Entry::offset));
  Found found{entry.offset, rows_[entry.row].type};
  if (entry.length >= 0) found.shape.push_back(entry.length);
  std::ranges::copy(rows_[entry.row].shape, std::back_inserter(found.shape));
  return found;
}

std::uint64_t Segments::drop_first() {
  entries_.erase(entries_.begin());
  const std::uint64_t shift = entries_.empty() ? 0 : entries_[0].offset;
  for (Entry& entry : entries_) entry.offset -= shift;
  return shift;
}

void Segments::drop_from(std::uint64_t offset) {
  while (!entries_.empty() && entries_.back().offset >= offset) entries_.pop_back();
  if (entries_.empty()) *this = {};
}

std::vector<AddressRange> Segments::pointer_ranges(Address address) const {
  // Reading a gap this long costs about as much as one more copy.
  constexpr std::uint64_t kMostGap = std::uint64_t{16} << 10;
  std::vector<std::uint64_t> row_sizes;
  row_sizes.reserve(rows_.size());
  for (const Row& row : rows_)
    row_sizes.push_back(has_pointers(*row.type) ? element_count(row.shape) * row.type->size : 0);
  std::vector<AddressRange> ranges;
  for (const Entry& entry : entries_) {
    const std::uint64_t size = row_sizes[entry.row] * (entry.length < 0 ? 1 : entry.length);
    if (size == 0) continue;
    const Address start = address + entry.offset;
    if (ranges.empty() || start - ranges.back().address > ranges.back().size + kMostGap)
      ranges.push_back({start});
    ranges.back().size = start + size - ranges.back().address;
  }
  return ranges;
}

bool Segments::is_packed() const {
  return std::ranges::any_of(rows_, [](const Row& row) { return has_packed_pointers(*row.type); });
}

Allocation::Allocation(Device& owner, Address base, Address start, std::uint64_t bytes, Segments contents)
    : Holder(owner), address(start), size(bytes), segments(std::move(contents)), base_(base) {
  device.counters.bytes_in_use += size;
  ++device.counters.allocations_in_use;
  ++device.counters.allocations;
}

Allocation::Allocation(Device& owner, std::unique_ptr<Resource> lender, Address start, std::uint64_t bytes,
                       Segments contents, Terms terms)
    : Holder(owner),
      address(start),
      size(bytes),
      segments(std::move(contents)),
      read_only(terms.read_only),
      has_owner(terms.has_owner),
      loan(++owner.counters.loans),
      lender_(std::move(lender)) {}

Allocation::~Allocation() {
  try {
    if (lent) device.backend().synchronize(nullptr);
  } catch (...) {  // NOLINT(bugprone-empty-catch): on a device that has failed, nothing is still running
  }
  if (borrowed()) return;
  device.remove_allocation(address);
  device.backend().free(base_);
  device.counters.bytes_in_use -= size;
  --device.counters.allocations_in_use;
}

}  // namespace cubind
