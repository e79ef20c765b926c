#include "types/agree.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "types/fields.h"

namespace cubind {
namespace {

bool has_fields(const Type& type) { return is_record(type) || type.kind == Kind::Vector; }

bool same_place(const Field& a, const Field& b) {
  return a.offset == b.offset && a.bit_offset == b.bit_offset && a.bit_size == b.bit_size;
}

bool same_enumerators(const Type& a, const Type& b) {
  return std::ranges::equal(a.enumerators, b.enumerators, [](const Enumerator& x, const Enumerator& y) {
    return x.name == y.name && x.value == y.value;
  });
}

using TypePair = std::pair<const Type*, const Type*>;

/// Compares what the two types say of themselves, and adds to `inner` the pairs of types that must agree too.
bool alike(const Type& a, const Type& b, std::vector<TypePair>& inner) {
  if (a.kind == Kind::Opaque || b.kind == Kind::Opaque) {
    const bool sizes_differ = a.size != b.size && a.size != 0 && b.size != 0;
    return !a.name.empty() && a.name == b.name && !sizes_differ;
  }
  if (a.size != b.size) return false;
  if ((is_sequence(a) && is_sequence(b)) || (a.kind == Kind::Pointer && b.kind == Kind::Pointer)) {
    inner.emplace_back(a.element, b.element);
    return a.count == b.count;
  }
  if (has_fields(a) && has_fields(b)) {
    std::set<const Field*> matched;
    for (const Field& field : a.fields) {
      const Field* other = find_field(b, field.name, matched.size());
      if (other == nullptr || !matched.insert(other).second || !same_place(field, *other)) return false;
      inner.emplace_back(field.type, other->type);
    }
    return a.fields.size() == b.fields.size();
  }
  if (a.scalar != b.scalar || a.swapped != b.swapped) return false;
  if ((a.is_host_enum && b.kind == Kind::Scalar) || (b.is_host_enum && a.kind == Kind::Scalar)) return true;
  return a.kind == b.kind && same_enumerators(a, b);
}

/// Works from a list, since pointers can lead through any number of records, and in circles.
bool all_alike(const Type& a, const Type& b) {
  std::set<TypePair> met;
  for (std::vector<TypePair> pending = {{&a, &b}}; !pending.empty();) {
    const auto [first, second] = pending.back();
    pending.pop_back();
    if (first != second && met.emplace(first, second).second && !alike(*first, *second, pending))
      return false;
  }
  return true;
}

/// The lengths of a shape and then of the arrays and vectors in its element.
struct Axes {
  const Type* type;
  ShapeView shape;

  [[nodiscard]] bool more() const { return !shape.empty() || is_sequence(*type); }
  std::uint64_t next() {
    if (shape.empty()) return std::exchange(type, type->element)->count;
    return std::exchange(shape, shape.subspan(1))[0];
  }
};

}  // namespace

bool agree(const Type& a, const Type& b) {
  if (&a == &b) return true;
  if (a.kind == Kind::Scalar && b.kind == Kind::Scalar) return a.scalar == b.scalar && a.swapped == b.swapped;
  return remembered(a, b, [&] { return all_alike(a, b); });
}

std::string explain_difference(const Type& given, const Type& wanted) {
  if (!has_fields(given) || !has_fields(wanted) || agree(given, wanted)) return "";
  for (const Field& field : wanted.fields) {
    const Field* other = find_field(given, field.name, &field - wanted.fields.data());
    if (other == nullptr) return cat(" (it has no field '", field.name, "')");
    if (!agree(*other->type, *field.type) || !same_place(*other, field)) {
      return cat(" (its '", other->name, "' is ", spell(*other->type), " at offset ", other->offset, ", not ",
                 spell(*field.type), " at offset ", field.offset, ")");
    }
  }
  if (given.fields.size() != wanted.fields.size()) return " (it has more fields)";
  return cat(" (it takes ", counted(given.size, "byte"), ", not ", wanted.size, ")");
}

bool fits_pointer(const Type& element, ShapeView shape, const Type& pointee) {
  if (pointee.kind == Kind::Void) return true;
  for (const Type* inner = &element;; inner = inner->element) {
    if (agree(*inner, pointee)) return true;
    if (inner->kind != Kind::Array) break;
  }
  for (std::size_t axes = 1; is_sequence(pointee) && axes <= shape.size(); ++axes) {
    if (same_layout(element, shape.last(axes), pointee, {})) return true;
  }
  return false;
}

bool same_layout(const Type& a, ShapeView a_shape, const Type& b, ShapeView b_shape) {
  Axes first{&a, a_shape};
  Axes second{&b, b_shape};
  while (first.more() && second.more()) {
    if (first.next() != second.next()) return false;
  }
  // An incomplete type agrees with its definition, but has none of its bytes.
  return first.shape.empty() && second.shape.empty() && first.type->size == second.type->size &&
         agree(*first.type, *second.type);
}

}  // namespace cubind
