#include "types/limits.h"

#include <algorithm>

#include "types/agree.h"

namespace cubind {
namespace {

std::string subject(std::string_view name) {
  return name.empty() ? "a type" : cat("the type '", name.substr(0, 200), "'");
}

}  // namespace

void refuse_nesting(Status status, std::string_view name) {
  fail(status, subject(name), " nests structs, arrays and pointers more than ", kMostNesting,
       " deep, which is the limit");
}

int nesting(const Type& type) {
  if (is_number(type)) return 0;
  return remembered(type, type, [&] { return TypeLimits(Status::Internal).check(type); });
}

int TypeLimits::check(const Type& type) { return measure(type, 0, type).depth; }

void TypeLimits::check_depth(int depth, const Type& root) const {
  if (depth > kMostNesting) refuse_nesting(refusal_, root.name);
}

TypeLimits::Extent TypeLimits::measure(const Type& type, int above, const Type& root) {
  int layers = 0;
  bool pointed_to = false;
  const Type* leaf = &type;
  for (; leaf->kind == Kind::Array || leaf->kind == Kind::Pointer; leaf = leaf->element) {
    pointed_to = pointed_to || leaf->kind == Kind::Pointer;
    check_depth(above + ++layers, root);
  }
  if (pointed_to || !is_record(*leaf)) return {.depth = layers};

  auto known = records_.find(leaf);
  if (known == records_.end()) {
    check_depth(above + layers + 1, root);
    Extent extent{.depth = 1};
    for (const Field& field : leaf->fields) {
      const Extent inner = measure(*field.type, above + layers + 1, root);
      extent = {std::max(extent.depth, inner.depth + 1), extent.members + inner.members + 1};
      if (extent.members > kMostMembers) {
        fail(refusal_, subject(leaf->name), " has more than ", kMostMembers,
             " members, counting those of its members, which is the limit. Gather them into arrays");
      }
    }
    known = records_.emplace(leaf, extent).first;
  }
  check_depth(above + layers + known->second.depth, root);
  return {layers + known->second.depth, known->second.members};
}

}  // namespace cubind
