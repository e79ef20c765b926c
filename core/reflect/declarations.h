#pragma once

#include "reflect/interface.h"

namespace cubind {

/// The numbers are those of `cubind_declaration_kind`.
enum class DeclarationKind : std::uint8_t { Kernel, Global, Type };

struct Declaration {
  DeclarationKind kind = DeclarationKind::Type;
  std::string name;
  const Type* type = nullptr;
  const KernelInfo* kernel = nullptr;
  const GlobalInfo* global = nullptr;
};

/// The source's own kernels, globals and types. Generated code holds their indices, so the order for a given
/// interface must never change.
class Declarations {
 public:
  explicit Declarations(std::shared_ptr<const Interface> interface);

  [[nodiscard]] std::size_t count() const { return all_.size(); }
  /// Each name once. A kernel's or a global's finds it and no other.
  [[nodiscard]] std::vector<std::string> names(DeclarationKind kind) const;
  // These two throw BadIndex.
  [[nodiscard]] const Declaration& at(std::size_t index) const;
  [[nodiscard]] const Parameter& parameter(std::size_t kernel, std::size_t index) const;
  [[nodiscard]] TypeRef share(const Type* type) const { return cubind::share(interface_, type); }

 private:
  std::shared_ptr<const Interface> interface_;
  std::vector<Declaration> all_;
};

/// Throws BadIndex, in which the kernel is called `name`.
const Parameter& parameter_at(const KernelInfo& kernel, std::string_view name, std::size_t index);

}  // namespace cubind
