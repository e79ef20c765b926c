#include "reflect/name_check.h"

#include <unordered_set>

#include "base/error.h"

namespace cubind {
namespace {

void check_entity(const EntityName& entity) {
  check_name(entity.symbol);
  check_name(entity.name);
  for (const std::string& alias : entity.aliases) check_name(alias);
}

void check_types(std::vector<const Type*> pending) {
  std::unordered_set<const Type*> seen;
  while (!pending.empty()) {
    const Type* type = pending.back();
    pending.pop_back();
    if (type == nullptr || !seen.insert(type).second) continue;
    check_name(type->name);
    for (const Enumerator& enumerator : type->enumerators) check_name(enumerator.name);
    for (const Field& field : type->fields) {
      check_name(field.name);
      pending.push_back(field.type);
    }
    pending.push_back(type->element);
  }
}

}  // namespace

void check_name(std::string_view name) {
  if (is_utf8(name)) return;
  std::string shown;
  for (const char letter : name.substr(0, 200)) {
    const auto byte = static_cast<unsigned char>(letter);
    shown += byte < 0x80 ? cat(letter) : cat("\\", hex(byte).substr(1));
  }
  fail(Status::BadImage, "the image is damaged: the name '", shown,
       "' is not UTF-8. Build or copy it again.");
}

void check_names(const Interface& interface) {
  std::vector<const Type*> types;
  for (const KernelInfo& kernel : interface.kernels) {
    check_entity(kernel);
    check_name(kernel.signature);
    for (const Parameter& parameter : kernel.parameters) {
      check_name(parameter.name);
      types.push_back(parameter.type);
    }
  }
  for (const GlobalInfo& global : interface.globals) {
    check_entity(global);
    types.push_back(global.type);
  }
  for (const NamedType& named : interface.types) {
    check_name(named.name);
    types.push_back(named.type);
  }
  check_types(std::move(types));
}

}  // namespace cubind
