#include "report.h"

namespace cubind_cli {
namespace {

std::string type_text(const Declaration& named) {
  const Type& type = *named.type;
  std::string text = named.name == type.name ? "" : cat("using ", named.name, " = ");
  // An unnamed type is spelt by its members, and its typedef is the only place to show its layout.
  if (!text.empty() && !type.name.ends_with('}')) return text + type.name;
  if (type.is_record()) return text + type.layout;
  if (type.kind != CUBIND_KIND_ENUM)
    return cat(text, type.name, "  // its members cannot be read or written");
  text += cat("enum ", text.empty() ? type.name + " " : "", "{  // ", type.bytes,
              type.bytes == 1 ? " byte" : " bytes", type.is_signed() ? ", signed" : ", unsigned");
  for (const auto& [name, value] : type.enumerators) text += cat("\n  ", name, " = ", type.number(value));
  return text + "\n}";
}

template <class Text>
std::string section(const char* title, const std::vector<Declaration>& declarations, const Text& text_of) {
  std::string text = cat("\n", title, declarations.empty() ? ": none\n" : ":\n");
  for (const Declaration& each : declarations)
    text += cat("  ", replace_all(text_of(each), "\n", "\n  "), "\n");
  return text;
}

}  // namespace

std::string text_report(const Description& description, const std::vector<std::string>& targets) {
  std::string others;
  for (const std::string& target : targets) {
    if (target != description.target) others += cat(others.empty() ? "" : ", ", target);
  }
  return cat("Target: ", description.target, others.empty() ? "" : cat(" (it also has ", others, ")"), "\n",
             description.is_typed() ? "" : "It has no types: inspect its source, or build it with -G.\n",
             section("Kernels", description.kernels,
                     [](const Declaration& kernel) {
                       return kernel_text(kernel) +
                              (kernel.uses_dynamic_shared ? "  // uses extern __shared__" : "");
                     }),
             section("Globals", description.globals, global_text),
             section("Types", description.types, type_text));
}

}  // namespace cubind_cli
