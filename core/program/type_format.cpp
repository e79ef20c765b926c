#include "program/type_format.h"

#include <algorithm>
#include <bit>

#include "types/builtin.h"
#include "types/limits.h"

namespace cubind {
namespace {

/// Built-in types are stored by name, so that they come back as the same objects.
bool is_builtin(const Type& type) { return find_builtin(type.name) == &type; }

bool fits(const Field& field, const Type& record) {
  if (field.type == nullptr || field.type->size == 0 || field.offset > record.size) return false;
  const std::uint64_t room = record.size - field.offset;
  if (field.bit_size == 0) return field.bit_offset == 0 && field.type->size <= room;
  return is_number(*field.type) && field.bit_size <= 8 * field.type->size &&
         (field.bit_offset + field.bit_size + 7) / 8 <= room;
}

bool is_well_formed(const Type& type) {
  const bool has_element = type.kind == Kind::Pointer || type.kind == Kind::Array;
  if (!std::has_single_bit(type.alignment) || has_element != (type.element != nullptr)) return false;
  if ((type.kind == Kind::Enum) != (type.scalar != Scalar::None)) return false;
  if (!is_record(type) && !type.fields.empty()) return false;
  switch (type.kind) {
    case Kind::Enum:
      return type.size == scalar_type(type.scalar).size;
    case Kind::Pointer:
      return type.size == 8;
    case Kind::Array:
      return type.count <= kMostTypeBytes / std::max<std::uint64_t>(type.element->size, 1) &&
             type.size == type.count * type.element->size;
    case Kind::Struct:
    case Kind::Union:
      return type.size != 0 &&
             std::ranges::all_of(type.fields, [&](const Field& field) { return fits(field, type); });
    default:
      return type.kind == Kind::Opaque;
  }
}

}  // namespace

std::uint64_t TypeTableWriter::number_of(const Type* type) {
  if (type == nullptr) return 0;
  const auto [entry, added] = numbers_.try_emplace(type, types_.size() + 1);
  if (added) types_.push_back(type);
  return entry->second;
}

void TypeTableWriter::write(WireWriter& out) {
  WireWriter bodies;
  // Writing a type enters those that it refers to, so the table grows during the loop.
  for (std::size_t done = 0; done < types_.size();) {
    const Type& type = *types_[done++];
    if (!is_builtin(type)) write_type(bodies, type);
  }
  out.number(types_.size());
  for (const Type* type : types_) {
    out.text(type->name);
    out.choice(is_builtin(*type));
  }
  out.bytes.insert(out.bytes.end(), bodies.bytes.begin(), bodies.bytes.end());
}

void TypeTableWriter::write_type(WireWriter& out, const Type& type) {
  out.choice(type.kind);
  out.choice(type.scalar);
  out.number(type.size);
  out.number(type.alignment);
  out.number(number_of(type.element));
  out.number(type.count);
  out.choice(type.element_const);
  out.number(type.fields.size());
  for (const Field& field : type.fields) {
    out.text(field.name);
    out.number(number_of(field.type));
    out.number(field.offset);
    out.number(field.bit_offset);
    out.number(field.bit_size);
    out.number(field.choices.size());
    for (const Choice& choice : field.choices) {
      out.number(choice.group);
      out.number(choice.member);
    }
  }
  out.number(type.enumerators.size());
  for (const Enumerator& enumerator : type.enumerators) {
    out.text(enumerator.name);
    out.number(enumerator.value);
  }
}

TypeTableReader::TypeTableReader(WireReader& in, TypeArena& arena) {
  std::vector<Type*> own;
  for (std::uint64_t left = in.count(); left > 0; --left) {
    std::string name = in.text();
    const bool builtin = in.choice(true);
    types_.push_back(builtin ? find_builtin(name) : own.emplace_back(&arena.add({.name = std::move(name)})));
    require_intact(types_.back() != nullptr, "it names an unknown built-in type");
  }
  for (Type* type : own) read_type(in, *type);
  for (const Type* type : own) require_intact(is_well_formed(*type), "a type has an impossible layout");
  TypeLimits limits(Status::BadImage);
  for (const Type* type : own) limits.check(*type);
}

const Type* TypeTableReader::read_reference(WireReader& in) const {
  const std::uint64_t number = in.number(types_.size());
  return number == 0 ? nullptr : types_[number - 1];
}

void TypeTableReader::read_type(WireReader& in, Type& type) const {
  constexpr std::uint64_t kMostChoices = 1 << 20;
  type.kind = in.choice(Kind::Opaque);
  type.scalar = in.choice(Scalar::U128);
  type.size = in.number(kMostTypeBytes);
  type.alignment = in.number(kMostTypeBytes);
  type.element = read_reference(in);
  type.count = in.number(kMostTypeBytes);
  type.element_const = in.choice(true);
  for (std::uint64_t fields = in.count(); fields > 0; --fields) {
    Field& field = type.fields.emplace_back();
    field.name = in.text();
    field.type = read_reference(in);
    field.offset = in.number(kMostTypeBytes);
    field.bit_offset = in.number(7);
    field.bit_size = in.number(128);
    for (std::uint64_t choices = in.count(); choices > 0; --choices) {
      Choice& choice = field.choices.emplace_back();
      choice.group = in.number(kMostChoices);
      choice.member = in.number(kMostChoices);
    }
  }
  for (std::uint64_t enumerators = in.count(); enumerators > 0; --enumerators) {
    type.enumerators.push_back({.name = in.text(), .value = static_cast<std::int64_t>(in.number())});
  }
}

}  // namespace cubind
