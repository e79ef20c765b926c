#include "types/host_types.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/bytes.h"
#include "types/builtin.h"

namespace cubind {
namespace {

constexpr std::size_t kMostTypeText = 4096;
constexpr int kMostNesting = 256;

/// Everything that walks a type recurses, so a described one must not be deep enough to exhaust the stack.
int nesting(const Type& type) {
  int deepest = type.kind == Kind::Array ? nesting(*type.element) : 0;
  const Type* previous = nullptr;
  for (const Field& field : type.fields) {
    if (field.type != previous) deepest = std::max(deepest, nesting(*field.type));
    previous = field.type;
  }
  return deepest + 1;
}

void check_member(const Type& type) {
  if (type.kind == Kind::Void || type.kind == Kind::Opaque) {
    fail(Status::InvalidArgument, spell(type), " has no size, so it can only be pointed to");
  }
  if (nesting(type) >= kMostNesting)
    fail(Status::InvalidArgument, "types nest at most ", kMostNesting, " deep");
}

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// Removes a `const` that qualifies the whole type, and says whether there was one.
bool take_const(std::string_view& text) {
  text = trimmed(text);
  if (text.ends_with(" const") || text.ends_with("*const")) {
    text = trimmed(text.substr(0, text.size() - 5));
    return true;
  }
  if (!text.starts_with("const ") || text.ends_with('*') || text.ends_with(']')) return false;
  text = trimmed(text.substr(6));
  return true;
}

}  // namespace

TypeRef make_struct(std::span<const HostField> fields, std::uint64_t size) {
  const auto arena = std::make_shared<TypeArena>();
  Type type{.kind = Kind::Struct, .size = checked_product(size, 1)};
  std::set<std::string_view> names;
  bool packed = false;
  for (const HostField& field : fields) {
    check_member(*field.type);
    if (field.name.empty()) fail(Status::InvalidArgument, "field ", type.fields.size(), " has no name");
    if (!names.insert(field.name).second)
      fail(Status::InvalidArgument, "two fields are called '", field.name, "'");
    if (field.offset > size || field.type->size > size - field.offset) {
      fail(Status::InvalidArgument, "field '", field.name, "' (", counted(field.type->size, "byte"),
           " at offset ", field.offset, ") ends beyond the struct's ", counted(size, "byte"));
    }
    type.fields.push_back({.name = field.name, .type = arena->keep(field.type), .offset = field.offset});
    type.alignment = std::max(type.alignment, field.type->alignment);
    packed = packed || field.offset % field.type->alignment != 0;
  }
  if (packed || size % type.alignment != 0) type.alignment = 1;
  return share(arena, &arena->add(std::move(type)));
}

TypeRef make_array(const TypeRef& element, std::uint64_t count) {
  check_member(*element);
  const auto arena = std::make_shared<TypeArena>();
  return share(arena, &arena->add(array_of(arena->keep(element), count)));
}

TypeRef make_swapped(const Type& scalar) {
  if (scalar.kind != Kind::Scalar)
    fail(Status::TypeMismatch, spell(scalar), " is no scalar, so it has no byte order");
  return share_builtin(scalar.swapped ? scalar_type(scalar.scalar) : swapped_scalar_type(scalar.scalar));
}

TypeRef make_pointer(const TypeRef& element, bool element_const) {
  const auto arena = std::make_shared<TypeArena>();
  return share(arena, &arena->add(pointer_to(arena->keep(element), element_const)));
}

TypeRef parse_type(std::string_view text, const std::function<TypeRef(std::string_view)>& find) {
  if (text.size() > kMostTypeText)
    fail(Status::InvalidArgument, "a type's name has at most ", kMostTypeText, " bytes");
  take_const(text);
  std::vector<std::uint64_t> lengths;
  while (text.ends_with(']')) {
    const std::size_t open = text.rfind('[');
    const std::string_view digits =
        open == std::string_view::npos ? text : trimmed(text.substr(open + 1, text.size() - open - 2));
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), lengths.emplace_back());
    if (error != std::errc() || end != digits.end()) {
      fail(Status::InvalidArgument, "the type '", text, "' needs a number between its brackets");
    }
    text = trimmed(text.substr(0, open));
  }
  take_const(text);
  TypeRef type;
  if (text.ends_with('*')) {
    text.remove_suffix(1);
    const bool element_const = take_const(text);
    type = make_pointer(parse_type(text, find), element_const);
  } else {
    type = find(text);
  }
  for (const std::uint64_t length : lengths) type = make_array(type, length);
  return type;
}

}  // namespace cubind
