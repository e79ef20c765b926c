#include "csharp/standard_types.h"

#include "csharp/spelling.h"

namespace cubind_cli::csharp {
namespace {

bool is_std_array(const Type& type) {
  return type.fields.size() == 1 && type.name.ends_with('>') &&
         for_any_compiler(type.name).starts_with("std::array<");
}

bool is_empty_std_array(const Type& type) {
  return is_std_array(type) && as_written(type.name).ends_with(", 0>");
}

/// What nvcc makes of C's _Complex: a struct around an array of two.
bool is_c_complex(const Type& type) {
  return type.name.starts_with("_Complex_") && type.fields.size() == 1 && type.fields[0].type->count == 2;
}

}  // namespace

const Member* elements_of_std_array(const Type& type) {
  const bool has_them =
      is_std_array(type) && !is_empty_std_array(type) && type.fields[0].type->kind == CUBIND_KIND_ARRAY;
  return has_them ? type.fields.data() : nullptr;
}

std::vector<Member> fields_of(const Type& type) {
  if (is_empty_std_array(type)) return {};
  if (type.name.starts_with("std::complex<") && type.fields.size() == 1 &&
      is_c_complex(*type.fields[0].type)) {
    const Type* part = type.fields[0].type->fields[0].type->element;
    return {{.name = "real", .type = part, .bytes = part->bytes},
            {.name = "imag", .type = part, .offset = part->bytes, .bytes = part->bytes}};
  }
  return type.fields;
}

}  // namespace cubind_cli::csharp
