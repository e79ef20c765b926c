#include "runtime/launch/module.h"

#include "types/builtin.h"
#include "types/host_types.h"

namespace cubind {
namespace {

bool may_hold_pointers(const Type* type, std::uint64_t size) {
  return type != nullptr ? has_pointers(*type) : size >= sizeof(Address);
}

}  // namespace

Module::Module(Device& owner, std::shared_ptr<const Program> program)
    : Holder(owner),
      program_(std::move(program)),
      image_(select_image(*program_, owner.properties().target)),
      loaded_(owner.backend().load(image_)),
      declarations_(image_.interface),
      kernel_names(declarations_.names(DeclarationKind::Kernel)),
      global_names(declarations_.names(DeclarationKind::Global)),
      type_names(declarations_.names(DeclarationKind::Type)) {
  for (std::size_t i = 0; i < interface().globals.size(); ++i) {
    const GlobalInfo& global = interface().globals[i];
    if (global.listed && !global.is_const && may_hold_pointers(global.type, global.size)) {
      pointer_memory_.push_back({loaded_->global(i), global.size});
      packed_ = packed_ || (global.type != nullptr && has_packed_pointers(*global.type));
    }
  }
}

Place Module::resolve(std::string_view path) {
  const std::size_t root = root_length(path);
  const std::size_t index = find_global(interface(), path.substr(0, root));
  const GlobalInfo& global = interface().globals[index];
  Place place{std::string(path), &global, loaded_->global(index), global.size};
  if (global.type != nullptr) {
    const Part part = follow_path(cubind::share(types(), global.type), path, root);
    place.address += part.offset;
    place.size = part.size();
    place.type = part.type;
    place.bits = part.bits;
  } else if (root != path.size()) {
    fail(Status::TypeMismatch, "'", path, "': '", global.name,
         "' has no known type, so it has no parts. Use it whole, or load the module with ", Remedy::Source);
  }
  place.holds_pointers = may_hold_pointers(place.type.get(), place.size);
  place.takes_bytes = place.type.get() != nullptr && !place.holds_pointers && !global.is_const &&
                      place.bits.size == 0 && !has_padding(*place.type);
  return place;
}

std::shared_ptr<const Place> Module::place(std::string_view path) {
  constexpr std::size_t kMostPlaces = 4096;
  const std::scoped_lock lock(mutex_);
  // What is remembered is never dropped, so it needs no count of its owners.
  if (const auto found = places_.find(path); found != places_.end())
    return {std::shared_ptr<void>(), found->second.get()};
  auto place = std::make_shared<const Place>(resolve(path));
  if (places_.size() < kMostPlaces) places_.emplace(place->path, place);
  return place;
}

Function& Module::function(std::size_t kernel) {
  const std::scoped_lock lock(mutex_);
  return loaded_->function(kernel);
}

TypeRef find_type(const Module* module, std::string_view text) {
  return parse_type(text, [&](std::string_view name) {
    if (const Type* builtin = find_builtin(name)) return share_builtin(*builtin);
    if (module != nullptr) return share(module->types(), &find_type(module->interface(), name));
    fail(Status::NotFound, "'", name, "' is no built-in type. Ask its module for a struct or enum.",
         suggest(name, builtin_names()));
  });
}

}  // namespace cubind
