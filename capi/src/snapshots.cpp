#include <bit>

#include "guard.h"
#include "runtime/launch/symbol.h"
#include "runtime/transfer/jagged.h"

using namespace cubind;

cubind_status cubind_snapshot_take(cubind_handle buffer_or_symbol, uint32_t deep, cubind_stream stream,
                                   cubind_snapshot* snapshot) {
  return produce(snapshot, [&] {
    const auto take = [&](const Region& region) {
      return issue(std::make_shared<Snapshot>(region, deep != 0, stream_or_default(stream).get()));
    };
    return kind_of(buffer_or_symbol) == HandleKind::Symbol
               ? take(Use<Symbol>(buffer_or_symbol)->region())
               : take(Region::of(*buffer_for_pointer(buffer_or_symbol)));
  });
}

cubind_status cubind_snapshot_root(cubind_snapshot snapshot, cubind_value* value) {
  return produce(value, [&] { return std::bit_cast<cubind_value>(Use<Snapshot>(snapshot)->root()); });
}

cubind_status cubind_snapshot_follow(cubind_snapshot snapshot, const void* pointer, cubind_value* value) {
  return produce(value, [&] {
    return std::bit_cast<cubind_value>(
        Use<Snapshot>(snapshot)->follow(static_cast<const std::byte*>(pointer)));
  });
}

cubind_status cubind_snapshot_read(cubind_snapshot snapshot, const cubind_value* source,
                                   const cubind_value* destination) {
  return guard([&] {
    HandleResolver types;
    Use<Snapshot>(snapshot)->read(types.open(raw(source, "source")),
                                  types.open_destination(raw(destination, "destination")), "snapshot");
  });
}
