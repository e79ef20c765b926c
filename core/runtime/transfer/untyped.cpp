#include "runtime/transfer/untyped.h"

#include "base/bytes.h"
#include "types/host_types.h"
#include "types/infer.h"

namespace cubind {

TypeRef stated_type(const Value& value, std::uint64_t size, const HandleResolver& types, bool reading) {
  const auto refuse_value = [&](Status status, const std::string& problem) {
    throw Refusal(status, cat("is ", counted(size, "byte"), " of unknown type but got ", problem,
                              ", or load the module with ", Remedy::Source, " for its types"));
  };
  if (value.is(kNoWidth) || value.type->kind == Kind::Value || value.type->kind == Kind::String) {
    refuse_value(
        Status::TypeMismatch,
        cat(describe(value), " of no stated width. Give a sized value, such as ", Remedy::SizedValue));
  }
  TypeRef type = natural_type(types.keep(*value.type));
  const std::uint64_t given = checked_product(element_count(value.shape), type->size);
  if (!reading && size == sizeof(std::uint64_t) && !value.shape.empty() && !is_record(*type)) {
    refuse_value(Status::TypeMismatch,
                 "an array, which could be meant as the value or as data to point to. Give a buffer, a "
                 "scalar or a struct");
  }
  if (given != size) {
    refuse_value(Status::BadValue,
                 cat(describe(value), " of ", counted(given, "byte"), ". Give a value of that size"));
  }
  for (std::size_t axis = value.shape.size(); axis-- > 0;) type = make_array(type, value.shape[axis]);
  return type;
}

}  // namespace cubind
