#pragma once

#include <unordered_map>
#include <vector>

#include "program/wire.h"

namespace cubind {

// Types in the Program format: a table, in which and after which a type is its number, and 0 is none.

class TypeTableWriter {
 public:
  /// Enters the type in the table, if it is not there yet.
  std::uint64_t number_of(const Type* type);
  /// Writes every type entered, and all that they reach.
  void write(WireWriter& out);

 private:
  void write_type(WireWriter& out, const Type& type);

  std::vector<const Type*> types_;
  std::unordered_map<const Type*, std::uint64_t> numbers_;
};

class TypeTableReader {
 public:
  /// Reads the table into `arena`, and checks that each type is one that a compiler could have laid out.
  TypeTableReader(WireReader& in, TypeArena& arena);
  const Type* read_reference(WireReader& in) const;

 private:
  void read_type(WireReader& in, Type& type) const;

  std::vector<const Type*> types_;
};

}  // namespace cubind
