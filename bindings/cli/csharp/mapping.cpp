#include "csharp/mapping.h"

#include <algorithm>

#include "csharp/standard_types.h"

namespace cubind_cli::csharp {
namespace {

/// No .NET array can hold a larger struct.
constexpr std::uint64_t kLargestStruct = 65535;
constexpr std::size_t kMostArrayAxes = 32;
constexpr int kMostPointerLevels = 16;

/// Null for the small floats that .NET lacks.
const char* scalar_name(std::uint32_t scalar) {
  static const std::map<std::uint32_t, const char*> names = {{CUBIND_BOOL, "bool"},
                                                             {CUBIND_I8, "sbyte"},
                                                             {CUBIND_U8, "byte"},
                                                             {CUBIND_I16, "short"},
                                                             {CUBIND_U16, "ushort"},
                                                             {CUBIND_I32, "int"},
                                                             {CUBIND_U32, "uint"},
                                                             {CUBIND_I64, "long"},
                                                             {CUBIND_U64, "ulong"},
                                                             {CUBIND_I128, "global::System.Int128"},
                                                             {CUBIND_U128, "global::System.UInt128"},
                                                             {CUBIND_F16, "global::System.Half"},
                                                             {CUBIND_F32, "float"},
                                                             {CUBIND_F64, "double"}};
  const auto found = names.find(scalar);
  return found != names.end() ? found->second : nullptr;
}

bool is_small_float(const Type& type) {
  return type.kind == CUBIND_KIND_SCALAR && scalar_name(type.scalar) == nullptr;
}

bool is_numerics_vector(const Type& type) {
  return type.kind == CUBIND_KIND_VECTOR && type.count > 1 && type.name == cat("float", type.count);
}

bool is_expressible(const Type& type) {
  return type.kind != CUBIND_KIND_VOID && type.kind != CUBIND_KIND_OPAQUE && type.bytes <= kLargestStruct;
}

bool needs_definition(const Type& type, bool in_field) {
  if (!is_expressible(type)) return false;
  if (type.kind == CUBIND_KIND_ENUM) return type.bytes <= sizeof(std::int64_t);
  if (type.kind == CUBIND_KIND_VECTOR) return !is_numerics_vector(type);
  return type.is_record() || (in_field && is_small_float(type));
}

const Type& without_arrays(const Type& type, std::size_t& axes) {
  const Type* inner = &type;
  for (; inner->kind == CUBIND_KIND_ARRAY; inner = inner->element) ++axes;
  return *inner;
}

/// Whether the library, which goes by names, finds each field from its name in C#.
bool names_lead_back(const Type& record, const std::string& own_name) {
  if (elements_of_std_array(record) != nullptr) return true;
  Scope scope(with_inherited({own_name}));
  const std::vector<std::string> names = field_names(record.fields, scope);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = replace_all(names[i], "@", "");
    const auto is_alike = [&](const Member& field) { return folded(field.name) == folded(name); };
    if (name != record.fields[i].name &&
        (!is_alike(record.fields[i]) || std::ranges::count_if(record.fields, is_alike) != 1))
      return false;
  }
  return true;
}

/// Every type that needs a definition, with a C++ name for it: its own, or that of the first thing to have
/// it.
std::vector<Definition> find_definitions(const Description& description) {
  struct Visit {
    Definition found;
    bool in_field = false;
  };
  std::deque<Visit> pending;
  for (const auto* list : {&description.types, &description.globals}) {
    for (const Declaration& each : *list) pending.push_back({{each.type, each.name, {each.index}}});
  }
  for (const Declaration& kernel : description.kernels) {
    for (std::uint32_t i = 0; i < kernel.parameters.size(); ++i) {
      const Member& parameter = kernel.parameters[i];
      pending.push_back({{parameter.type, cat(kernel.name, "_", parameter.name), {kernel.index, i}}});
    }
  }
  std::vector<Definition> definitions;
  std::set<const Type*> defined;
  std::set<const Type*> followed;
  for (; !pending.empty(); pending.pop_front()) {
    auto [found, in_field] = pending.front();
    if (found.type == nullptr) continue;
    const Type& type = *found.type;
    if (type.kind == CUBIND_KIND_POINTER && !followed.insert(&type).second) continue;
    if (type.kind == CUBIND_KIND_POINTER || type.kind == CUBIND_KIND_ARRAY) {
      found.type = type.element;
      found.route.push_back(0);
      pending.push_back({found, in_field && type.kind == CUBIND_KIND_ARRAY});
    }
    if (!needs_definition(type, in_field) || !defined.insert(&type).second) continue;
    // An unnamed type is spelt by its members.
    if (!type.name.ends_with('}')) found.name = type.name;
    definitions.push_back(found);
    const std::vector<Member> fields = fields_of(type);
    for (std::uint32_t i = 0; i < fields.size(); ++i) {
      pending.push_back({{fields[i].type, cat(found.name, "_", fields[i].name), found.route}, true});
      pending.back().found.route.push_back(i);
    }
  }
  return definitions;
}

}  // namespace

Mapping::Mapping(const Description& description) : definitions_(find_definitions(description)) {
  std::vector<std::string> names;
  names.reserve(definitions_.size());
  for (const Definition& definition : definitions_) names.push_back(definition.name);
  names = scope_.add_all(names);
  for (std::size_t i = 0; i < names.size(); ++i)
    names_[definitions_[i].type] = definitions_[i].name = names[i];
}

std::string Mapping::of_plain(const Type& type) const {
  if (const auto found = names_.find(&type); found != names_.end()) return "Types." + found->second;
  if (is_numerics_vector(type)) return cat("global::System.Numerics.Vector", type.count);
  const char* name = scalar_name(type.scalar);
  if (name == nullptr) throw Failure(cat("C# has no type for ", type.name));
  return name;
}

std::string Mapping::of_pointer(const Type& pointer, int depth) const {
  if (pointer.name == "cudaTextureObject_t") return "global::Cubind.DeviceTexture?";
  std::size_t axes = 0;
  const Type& element = without_arrays(*pointer.element, axes);
  if (!is_expressible(element) || depth == kMostPointerLevels) return "global::Cubind.DeviceMemory?";
  return cat(
      "global::Cubind.DeviceBuffer<",
      element.kind == CUBIND_KIND_POINTER ? of_pointer(element, depth + 1) : of_value(&element).value_or(""),
      ">?");
}

std::optional<std::string> Mapping::of_value(const Type* type) const {
  if (type == nullptr) return std::nullopt;
  std::size_t axes = 0;
  const Type& element = without_arrays(*type, axes);
  if (!is_expressible(element) || axes > kMostArrayAxes) return std::nullopt;
  const std::string name = element.kind == CUBIND_KIND_POINTER ? of_pointer(element)
                           : is_small_float(element)           ? "float"
                                                               : of_plain(element);
  return axes == 0 ? name : cat(name, "[", std::string(axes - 1, ','), "]");
}

std::string Mapping::of_field(const Type& type, bool exact) {
  if (type.kind == CUBIND_KIND_ARRAY) return array_of(of_field(*type.element, exact), type.count);
  if (type.kind == CUBIND_KIND_POINTER) return exact ? "ulong" : of_pointer(type);
  return exact && holds_references(type) ? array_of("byte", type.bytes) : of_plain(type);
}

std::string Mapping::array_of(const std::string& element, std::uint64_t count) {
  for (const InlineArray& array : arrays_) {
    if (array.element == element && array.count == count) return "Types." + array.name;
  }
  std::string stem = element;
  for (const char* scope : {"global::System.Numerics.", "global::System.", "global::Cubind.", "Types."})
    stem = replace_all(std::move(stem), scope, " ");
  arrays_.push_back({scope_.add(cat(pascal_case(stem), "Array", count)), element, count});
  return "Types." + arrays_.back().name;
}

bool Mapping::holds_references(const Type& type) {
  if (type.kind == CUBIND_KIND_ARRAY) return holds_references(*type.element);
  if (!type.is_record()) return type.kind == CUBIND_KIND_POINTER;
  if (const auto found = holds_references_.find(&type); found != holds_references_.end())
    return found->second;
  // A reference cannot share its bytes with anything.
  const bool holds =
      std::ranges::none_of(type.fields, &Member::in_union) &&
      std::ranges::any_of(type.fields, [&](const Member& field) { return holds_references(*field.type); }) &&
      names_lead_back(type, replace_all(names_.at(&type), "@", ""));
  return holds_references_[&type] = holds;
}

std::string underlying_type(const Type& enumeration) {
  return scalar_name(enumeration.scalar == CUBIND_BOOL ? std::uint32_t{CUBIND_U8} : enumeration.scalar);
}

std::vector<std::string> field_names(const std::vector<Member>& fields, Scope& scope) {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const Member& field : fields) names.push_back(field.name);
  return scope.add_all(names);
}

}  // namespace cubind_cli::csharp
