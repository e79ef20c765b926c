#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "reflect/probe.h"
#include "types/limits.h"

namespace cubind {

/// Makes Types from debug entries. Throws BadImage for a layout that cannot be, and Unsupported past a limit.
class TypeBuilder {
 public:
  TypeBuilder(TypeArena& arena, const ProbeResults& probed) : arena_(arena), probed_(probed) {}

  /// The type, with all that it reaches.
  const Type* build(const DebugEntry* entry);

  /// The type, if it is built-in or every record and enum that it mentions has been built; else null.
  const Type* build_if_known(const DebugEntry* entry);

  /// The named records and enums built so far, in order.
  [[nodiscard]] const std::vector<const Type*>& named() const { return named_; }

 private:
  struct Flattening;

  const Type* type_of(const DebugEntry* entry);
  const Type* make(const DebugEntry& entry);
  const Type* make_pointer(const DebugEntry& entry);
  const Type* make_array(const DebugEntry& entry);
  const Type* make_enum(const DebugEntry& entry);
  const Type* make_record(const DebugEntry& entry);
  void flatten(const DebugEntry& part, const Field& place, int inheritance, Flattening& out);
  bool flatten_tuple(const DebugEntry& part, const Field& place, int inheritance, Flattening& out);
  [[nodiscard]] std::string name_of(const DebugEntry& entry) const;
  const Type* add_named(Type type);

  TypeArena& arena_;
  const ProbeResults& probed_;
  std::unordered_map<const DebugEntry*, const Type*> built_;
  std::vector<std::pair<Type*, const DebugEntry*>> unfinished_pointers_;
  std::vector<const DebugEntry*> bases_;
  std::vector<const Type*> named_;
  std::vector<const Type*> unchecked_;
  TypeLimits limits_{Status::Unsupported};
  int depth_ = 0;
};

}  // namespace cubind
