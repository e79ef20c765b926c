#include "types/agree.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "types/fields.h"
#include "types/pair_cache.h"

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

/// Works from a list, since pointers can lead through any number of records.
class Comparison {
 public:
  bool operator()(const Type& a, const Type& b) {
    for (compare_later(a, b); !pending_.empty();) {
      const auto [first, second] = pending_.back();
      pending_.pop_back();
      if (!alike(*first, *second)) return false;
    }
    return true;
  }

 private:
  using Pair = std::pair<const Type*, const Type*>;

  bool compare_later(const Type& a, const Type& b) {
    // A pair met again is waiting or has agreed: a difference ends everything.
    if (&a != &b && met_.emplace(&a, &b).second) pending_.emplace_back(&a, &b);
    return true;
  }

  bool alike(const Type& a, const Type& b) {
    if (a.kind == Kind::Opaque || b.kind == Kind::Opaque) {
      const bool sizes_differ = a.size != b.size && a.size != 0 && b.size != 0;
      return !a.name.empty() && a.name == b.name && !sizes_differ;
    }
    if (a.size != b.size) return false;
    if (is_sequence(a) && is_sequence(b)) return a.count == b.count && compare_later(*a.element, *b.element);
    if (has_fields(a) && has_fields(b)) return records(a, b);
    if ((a.is_host_enum && b.kind == Kind::Scalar) || (b.is_host_enum && a.kind == Kind::Scalar))
      return a.scalar == b.scalar && a.swapped == b.swapped;
    if (a.kind != b.kind) return false;
    if (a.kind == Kind::Pointer) return compare_later(*a.element, *b.element);
    return a.scalar == b.scalar && a.swapped == b.swapped && same_enumerators(a, b);
  }

  bool records(const Type& a, const Type& b) {
    std::set<const Field*> matched;
    return a.fields.size() == b.fields.size() && std::ranges::all_of(a.fields, [&](const Field& field) {
             const Field* other = find_field(b, field.name, matched.size());
             return other != nullptr && matched.insert(other).second && same_place(field, *other) &&
                    compare_later(*field.type, *other->type);
           });
  }

  std::set<Pair> met_;
  std::vector<Pair> pending_;
};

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
  return remembered(a, b, [&] { return Comparison()(a, b); });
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
