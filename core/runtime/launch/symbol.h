#pragma once

#include "runtime/launch/module.h"
#include "runtime/transfer/snapshot.h"

namespace cubind {

struct Symbol {
  static constexpr HandleKind kKind = HandleKind::Symbol;

  void write(const RawValue& value, const Stream* stream) const;
  void read(const RawValue& destination, const Stream* stream) const;
  /// Refuses a symbol with no known type.
  [[nodiscard]] Region region() const;

  std::shared_ptr<Module> module;
  std::shared_ptr<const Place> place;
};

/// Writes each value to the path that it is named by: all of them or none.
void update(Module& module, std::span<const RawValue> values, const Stream* stream);

}  // namespace cubind
