#include "reflect/declarations.h"

#include <map>
#include <set>

#include "base/error.h"

namespace cubind {

Declarations::Declarations(std::shared_ptr<const Interface> interface) : interface_(std::move(interface)) {
  for (std::size_t i = 0; i < interface_->kernels.size(); ++i) {
    const KernelInfo& kernel = interface_->kernels[i];
    if (kernel.listed)
      all_.push_back(
          {.kind = DeclarationKind::Kernel, .name = unique_kernel_name(*interface_, i), .kernel = &kernel});
  }
  std::map<std::string_view, int> uses;
  for (const GlobalInfo& global : interface_->globals) ++uses[global.name];
  for (const GlobalInfo& global : interface_->globals) {
    if (!global.listed) continue;
    all_.push_back({.kind = DeclarationKind::Global,
                    .name = uses[global.name] == 1 ? global.name : global.symbol,
                    .type = global.type,
                    .global = &global});
  }
  for (const NamedType& named : interface_->types) {
    if (named.listed) all_.push_back({.name = named.name, .type = named.type});
  }
}

std::vector<std::string> Declarations::names(DeclarationKind kind) const {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const Declaration& each : all_) {
    if (each.kind == kind && seen.insert(each.name).second) names.push_back(each.name);
  }
  return names;
}

const Declaration& Declarations::at(std::size_t index) const {
  if (index >= all_.size())
    fail(Status::BadIndex, "the program has ", counted(all_.size(), "declaration"), ", so none at ", index);
  return all_[index];
}

const Parameter& Declarations::parameter(std::size_t kernel, std::size_t index) const {
  const Declaration& owner = at(kernel);
  if (owner.kernel == nullptr)
    fail(Status::BadIndex, "declaration ", kernel, ", '", owner.name, "', is no kernel");
  return parameter_at(*owner.kernel, owner.name, index);
}

const Parameter& parameter_at(const KernelInfo& kernel, std::string_view name, std::size_t index) {
  const std::size_t count = kernel.parameters.size();
  if (index >= count)
    fail(Status::BadIndex, name, "() has ", counted(count, "parameter"), ", so none at ", index);
  return kernel.parameters[index];
}

}  // namespace cubind
